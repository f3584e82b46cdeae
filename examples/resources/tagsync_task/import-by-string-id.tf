import {
  to = tagsync_task.boilers
  id = "boilers"
}
