# Through a local, the search runs during the plan even while the endpoint is being created.
locals {
  plant = tagsync_endpoint.plant.name
}

data "tagsync_tags" "reactor" {
  source     = local.plant
  tags       = ["CDT158", "CDM158"]
  queries    = [{ name = "test_points", name_mask = "CDEP*" }]
  attributes = ["pointsource"]
}

# A selection that masks cannot express: the numeric tags among those found.
resource "tagsync_pattern" "reactor" {
  name           = "reactor"
  source         = tagsync_endpoint.plant.name
  destination    = tagsync_endpoint.cloud.name
  tags           = [for point in data.tagsync_tags.reactor.points : point.name if point.type != "Digital"]
  create_missing = "manual"

  lifecycle {
    precondition {
      condition     = length(data.tagsync_tags.reactor.not_found) == 0
      error_message = "PI has no tag named ${join(", ", data.tagsync_tags.reactor.not_found)}."
    }
  }
}
