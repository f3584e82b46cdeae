variable "site" {
  description = "The prefix of this site's keys in CDF."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.site))
    error_message = "Use lower-case letters, digits and hyphens: the name becomes part of every key."
  }
}

variable "pi" {
  description = "The site's PI System."
  type        = object({ url = string, data_archive = string, username = string })
}

variable "cdf" {
  description = "The project to write to."
  type        = object({ url = string, project = string, token_url = string, client_id = string })
}

variable "masks" {
  description = "Masks of the tags to replicate, by the name of their query."
  type        = map(string)
}

variable "history_start" {
  description = "Where copying starts."
  type        = string
  default     = "*-30d"
  nullable    = false
}

variable "max_creates" {
  description = "Stops a plan that would create more tags, as a mask that is too wide for this site would."
  type        = number
  default     = 5000
  nullable    = false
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
