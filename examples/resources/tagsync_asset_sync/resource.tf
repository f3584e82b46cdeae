resource "tagsync_asset_sync" "model" {
  name             = "model"
  source           = tagsync_endpoint.plant.name
  destination      = tagsync_endpoint.central.name
  source_path      = "\\\\AF01\\Plant"
  destination_path = "\\\\AF01\\Central\\Site A"

  # Attributes point at this pattern's copies of their points.
  patterns = [tagsync_pattern.to_central.name]

  create_missing = "manual"
  delete_removed = "manual"
  schedule       = "0 3 * * *"
}

resource "tagsync_pattern" "to_central" {
  name           = "to_central"
  source         = tagsync_endpoint.plant.name
  destination    = tagsync_endpoint.central.name
  queries        = [{ name = "model", assets = { path = "\\\\AF01\\Plant" } }]
  mapping        = { key = "A.[tag.name]" }
  create_missing = "manual"
}
