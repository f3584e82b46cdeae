site    = "south"
runtime = "https://tagsync.south.example.com"

pi = {
  url          = "https://pi.south.example.com/piwebapi"
  data_archive = "PISOUTH"
  username     = "svc"
}

cdf = {
  url       = "https://westeurope-1.cognitedata.com"
  project   = "plants"
  token_url = "https://idp.example.com/token"
  client_id = "tagsync"
}
