variable "site" {
  description = "The site, which is also the workspace that holds its state."
  type        = string

  validation {
    condition     = var.site == terraform.workspace
    error_message = "These variables are for another site than the selected workspace."
  }
}

variable "runtime" {
  description = "The address of the site's runtime."
  type        = string
}

variable "pi" {
  description = "The site's PI System, as the module takes it."
  type        = map(string)
}

variable "cdf" {
  description = "The project to write to, as the module takes it."
  type        = map(string)
}

variable "history_start" {
  description = "Where copying starts. Null takes the module's default."
  type        = string
  default     = null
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
