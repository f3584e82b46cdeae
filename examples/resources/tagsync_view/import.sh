terraform import tagsync_view.pumps pumps
