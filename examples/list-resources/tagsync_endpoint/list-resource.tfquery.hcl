list "tagsync_endpoint" "all" {
  provider = tagsync
}
