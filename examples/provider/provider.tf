terraform {
  required_version = ">= 1.11"
  required_providers {
    tagsync = { source = "terraform.local/tagsync/tagsync" }
  }
}

# With no address, the provider starts a runtime on this machine.
provider "tagsync" {}
