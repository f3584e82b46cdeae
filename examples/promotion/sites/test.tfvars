site    = "test"
runtime = "https://tagsync.test.example.com"

pi = {
  url          = "https://pi.test.example.com/piwebapi"
  data_archive = "PITEST"
  username     = "svc"
}

cdf = {
  url       = "https://westeurope-1.cognitedata.com"
  project   = "plants-test"
  token_url = "https://idp.example.com/token"
  client_id = "tagsync"
}

history_start = "*-1d"
