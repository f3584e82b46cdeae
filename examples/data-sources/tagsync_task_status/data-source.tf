data "tagsync_task_status" "boilers" {
  name = tagsync_task.boilers.name
}

locals {
  boilers = data.tagsync_task_status.boilers
}

check "boilers_flow" {
  assert {
    condition     = local.boilers.caught_up && local.boilers.lag_seconds < 300
    error_message = "The task is ${local.boilers.state}, with ${local.boilers.backfill_percent}% of its history, and ${local.boilers.lag_seconds} s behind."
  }

  assert {
    condition     = local.boilers.open_incidents == 0
    error_message = "Values may be missing; see `tagsync incidents boilers`."
  }

  assert {
    condition     = local.boilers.rejected == 0
    error_message = join("\n", [for trouble in local.boilers.troubles : "${trouble.tag}: ${trouble.reason}"])
  }
}
