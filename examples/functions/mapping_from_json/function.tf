locals {
  streams = provider::tagsync::mapping_from_json(file("${path.module}/mapping.json"))
}

resource "tagsync_pattern" "streams" {
  name        = "streams"
  source      = tagsync_endpoint.plant.name
  destination = tagsync_endpoint.connect.name
  queries     = [{ name = "boilers", name_mask = "BA:*" }]

  mapping               = local.streams.mapping
  create_missing        = local.streams.create_missing
  update_on_drift       = local.streams.update_on_drift
  orphan_retention_days = local.streams.orphan_retention_days
}
