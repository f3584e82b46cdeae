import {
  to = tagsync_asset_sync.model
  id = "model"
}
