# terraform apply -invoke=action.tagsync_verify.boilers
action "tagsync_verify" "boilers" {
  config {
    task  = "boilers"
    start = "*-7d"

    timeouts {
      invoke = "1h"
    }
  }
}

# Or whenever the task changes. With wait_until_caught_up, its history is there by then.
resource "terraform_data" "verified" {
  input = tagsync_task.boilers.caught_up_at

  lifecycle {
    action_trigger {
      events  = [after_create, after_update]
      actions = [action.tagsync_verify.boilers]
    }
  }
}
