variable "agent_server_name" {
  description = "What stands between PI_ and the point id in the agent's stream ids: the archive's name, or a display name."
  type        = string
  default     = "[tag.servername]"
}

variable "pi_password" {
  description = "Null keeps the one that the runtime has."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}

variable "cds_secret" {
  description = "Null keeps the one that the runtime has."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}
