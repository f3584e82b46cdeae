import {
  to = tagsync_view.pumps
  id = "pumps"
}
