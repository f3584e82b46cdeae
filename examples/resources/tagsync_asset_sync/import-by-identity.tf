import {
  to       = tagsync_asset_sync.model
  identity = { name = "model" }
}
