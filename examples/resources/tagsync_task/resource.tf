resource "tagsync_task" "boilers" {
  name          = "boilers"
  pattern       = tagsync_pattern.boilers.name
  history_start = "*-30d"
}
