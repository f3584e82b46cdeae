# The defaults suit these two commands, whose simulators take any credentials:
#   tagsync simulate pi  --listen 127.0.0.1:8081 --generate 12
#   tagsync simulate cdf --listen 127.0.0.1:8082

variable "pi_server" {
  type    = string
  default = "http://127.0.0.1:8081"
}

variable "cdf_cluster" {
  type    = string
  default = "http://127.0.0.1:8082"
}

variable "history_start" {
  type    = string
  default = "*-1d"
}

variable "pi_password" {
  type      = string
  default   = "simulated"
  sensitive = true
  ephemeral = true
}

variable "cdf_secret" {
  type      = string
  default   = "simulated"
  sensitive = true
  ephemeral = true
}
