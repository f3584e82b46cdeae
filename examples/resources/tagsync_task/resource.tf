resource "tagsync_task" "boilers" {
  name          = "boilers"
  pattern       = tagsync_pattern.boilers.name
  history_start = "*-30d"

  # Optional: the apply ends only once the history has been copied.
  wait_until_caught_up = true

  timeouts {
    create = "2h"
    update = "2h"
  }
}
