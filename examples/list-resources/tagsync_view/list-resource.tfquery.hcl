list "tagsync_view" "pumps" {
  provider = tagsync

  config {
    name_mask = "pump*"
  }
}
