import {
  to = tagsync_pattern.boilers
  id = "boilers"
}
