resource "tagsync_pattern" "listed" {
  name           = "listed"
  source         = tagsync_endpoint.plant.name
  destination    = tagsync_endpoint.cloud.name
  tags           = provider::tagsync::tag_list(filebase64("${path.module}/tags.csv"))
  create_missing = "manual"
}
