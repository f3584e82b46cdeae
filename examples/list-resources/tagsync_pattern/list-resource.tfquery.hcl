list "tagsync_pattern" "boilers" {
  provider = tagsync

  config {
    name_mask = "boiler*"
  }
}
