variable "external_id_prefix" {
  description = "The prefix that the extractor gave its external ids. It can be empty."
  type        = string
  default     = "pi:"
}

variable "by_point_id" {
  description = "Whether the extractor had external-id-source: SourceId."
  type        = bool
  default     = false
}

variable "pi_password" {
  description = "Null keeps the one that the runtime has."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}

variable "cdf_secret" {
  description = "Null keeps the one that the runtime has."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}
