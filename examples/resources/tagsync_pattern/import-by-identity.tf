import {
  to       = tagsync_pattern.boilers
  identity = { name = "boilers" }
}
