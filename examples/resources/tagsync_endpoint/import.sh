terraform import tagsync_endpoint.plant plant
