site    = "north"
runtime = "https://tagsync.north.example.com"

pi = {
  url          = "https://pi.north.example.com/piwebapi"
  data_archive = "PINORTH"
  username     = "svc"
}

cdf = {
  url       = "https://westeurope-1.cognitedata.com"
  project   = "plants"
  token_url = "https://idp.example.com/token"
  client_id = "tagsync"
}
