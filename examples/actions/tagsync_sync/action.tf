# The pattern is applied already, here or by another configuration. Written out,
# its name has the preview read during the plan, which then lists what will be done.
data "tagsync_preview" "boilers" {
  pattern = "boilers"
}

# terraform apply -invoke=action.tagsync_sync.boilers
action "tagsync_sync" "boilers" {
  config {
    pattern = "boilers"
    digest  = data.tagsync_preview.boilers.digest
  }
}
