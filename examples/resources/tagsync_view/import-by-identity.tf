import {
  to       = tagsync_view.pumps
  identity = { name = "pumps" }
}
