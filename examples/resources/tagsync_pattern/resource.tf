resource "tagsync_pattern" "boilers" {
  name        = "boilers"
  description = "Boiler house to the cloud"
  source      = tagsync_endpoint.plant.name
  destination = tagsync_endpoint.cloud.name

  tags    = ["SINUSOID"]
  queries = [{ name = "batch", name_mask = "BA:*" }]

  mapping = {
    key          = "pi:[tag.name]"
    properties   = { name = "[tag.name]", description = "[tag.description]", unit = "[tag.uom]" }
    metadata     = { pointid = "[tag.id]" }
    keep_in_sync = ["name", "unit", "metadata.pointid"]
  }

  create_missing = "manual"
  max_creates    = 500
  schedule       = "0 2 * * *"
}
