# Through a local, the preview is read during the plan even while the endpoints
# are being created. A direct reference would put it off until the apply.
locals {
  endpoints = { plant = tagsync_endpoint.plant.name, cloud = tagsync_endpoint.cloud.name }
}

data "tagsync_preview" "turbines" {
  source      = local.endpoints.plant
  destination = local.endpoints.cloud
  queries     = [{ name = "turbines", name_mask = "GT?.*" }]
}

check "turbines_replicated" {
  assert {
    condition     = data.tagsync_preview.turbines.missing == 0
    error_message = "Missing in CDF: ${join(", ", data.tagsync_preview.turbines.missing_names)}"
  }
}
