# The interfaces benchmark puts this in place of the quickstart's main.tf.

terraform {
  required_providers {
    tagsync = { source = "terraform.local/tagsync/tagsync" }
  }
}

variable "masks" {
  type = map(string)
}

variable "description" {
  type    = string
  default = "[tag.description]"
}

variable "reading" {
  type    = bool
  default = false
}

variable "importing" {
  type    = bool
  default = false
}

resource "tagsync_endpoint" "plant" {
  name = "plant"
  pi = {
    url          = "${var.pi_server}/piwebapi"
    data_archive = "PISRV01"
    basic        = { username = "svc", password_wo = var.pi_password }
  }
}

resource "tagsync_endpoint" "cloud" {
  name = "cloud"
  cdf = {
    url     = var.cdf_cluster
    project = "demo"
    oauth   = { token_url = "${var.cdf_cluster}/token", client_id = "tagsync", client_secret_wo = var.cdf_secret }
  }
}

resource "tagsync_pattern" "unit" {
  for_each       = var.masks
  name           = each.key
  source         = tagsync_endpoint.plant.name
  destination    = tagsync_endpoint.cloud.name
  queries        = [{ name = "unit", name_mask = each.value }]
  mapping        = { properties = { name = "[tag.name]", description = var.description } }
  create_missing = "manual"
}

resource "tagsync_task" "unit" {
  for_each             = var.masks
  name                 = each.key
  pattern              = each.key
  history_start        = var.history_start
  wait_until_caught_up = true

  # For a reference to one pattern, Terraform would decode all of them once for each task.
  depends_on = [tagsync_pattern.unit]
}

locals {
  read = var.reading ? var.masks : {}
}

data "tagsync_endpoint" "plant" {
  count = var.reading ? 1 : 0
  name  = "plant"
}

data "tagsync_tags" "unit" {
  for_each = local.read
  source   = "plant"
  queries  = [{ name = "unit", name_mask = each.value }]
  limit    = 1000
}

data "tagsync_pairs" "unit" {
  for_each = local.read
  pattern  = each.key
  limit    = 1000
}

data "tagsync_task_status" "unit" {
  for_each = local.read
  name     = each.key
}

data "tagsync_preview" "unit" {
  for_each = local.read
  pattern  = each.key
}

action "tagsync_sync" "unit" {
  for_each = local.read
  config {
    pattern = each.key
    digest  = data.tagsync_preview.unit[each.key].digest
  }
}

action "tagsync_verify" "unit" {
  for_each = var.masks
  config {
    task  = each.key
    start = "*-10m"
  }
}

action "tagsync_repair" "unit" {
  for_each = var.masks
  config {
    task  = each.key
    start = "*-10m"
  }
}

import {
  for_each = var.importing ? var.masks : {}
  to       = tagsync_pattern.unit[each.key]
  id       = each.key
}

import {
  for_each = var.importing ? var.masks : {}
  to       = tagsync_task.unit[each.key]
  id       = each.key
}

import {
  for_each = var.importing ? ["plant"] : []
  to       = tagsync_endpoint.plant
  id       = each.value
}

import {
  for_each = var.importing ? ["cloud"] : []
  to       = tagsync_endpoint.cloud
  id       = each.value
}
