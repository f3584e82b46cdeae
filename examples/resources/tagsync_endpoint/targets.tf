variable "s3_secret" {
  type      = string
  ephemeral = true
}

variable "azure_secret" {
  type      = string
  ephemeral = true
}

variable "kafka_password" {
  type      = string
  ephemeral = true
}

resource "tagsync_endpoint" "exports" {
  name  = "exports"
  files = { folder = "exports" } # files/exports in the runtime's home
}

resource "tagsync_endpoint" "bucket" {
  name = "bucket"
  files = {
    s3 = {
      url                  = "https://s3.eu-west-1.amazonaws.com"
      region               = "eu-west-1"
      bucket               = "plant-data"
      prefix               = "raw/pi"
      access_key_id        = "AKIAEXAMPLE"
      secret_access_key_wo = var.s3_secret
    }
  }
}

resource "tagsync_endpoint" "lake" {
  name = "lake"
  files = {
    azure = {
      url       = "https://example.blob.core.windows.net"
      container = "raw"
      oauth = {
        token_url        = "https://login.microsoftonline.com/example.com/oauth2/v2.0/token"
        client_id        = "tagsync"
        client_secret_wo = var.azure_secret
      }
    }
  }
}

resource "tagsync_endpoint" "bus" {
  name = "bus"
  kafka = {
    brokers = ["kafka.example.com:9093"]
    sasl    = { mechanism = "SCRAM-SHA-512", username = "tagsync", password_wo = var.kafka_password }
  }
}
