import {
  to       = tagsync_task.boilers
  identity = { name = "boilers" }
}
