terraform import tagsync_asset_sync.model model
