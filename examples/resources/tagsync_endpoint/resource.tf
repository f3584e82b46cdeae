variable "pi_password" {
  type      = string
  ephemeral = true
}

variable "cdf_secret" {
  type      = string
  ephemeral = true
}

resource "tagsync_endpoint" "plant" {
  name = "plant"
  pi = {
    url          = "https://pi.example.com/piwebapi"
    data_archive = "PISRV01"
    basic        = { username = "PLANT\\svc-tagsync", password_wo = var.pi_password }
  }
  limits = { requests_per_second = 100, concurrency = 4 }
}

resource "tagsync_endpoint" "cloud" {
  name = "cloud"
  cdf = {
    url     = "https://westeurope-1.cognitedata.com"
    project = "demo"
    oauth = {
      token_url        = "https://idp.example.com/token"
      client_id        = "tagsync"
      client_secret_wo = var.cdf_secret
    }
  }
}
