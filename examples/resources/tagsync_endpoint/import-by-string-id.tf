import {
  to = tagsync_endpoint.plant
  id = "plant"
}
