list "tagsync_task" "boilers" {
  provider = tagsync

  config {
    name_mask = "boiler*"
  }
}
