list "tagsync_asset_sync" "model" {
  provider = tagsync

  config {
    name_mask = "site*"
  }
}
