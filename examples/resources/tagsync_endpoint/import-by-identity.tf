import {
  to       = tagsync_endpoint.plant
  identity = { name = "plant" }
}
