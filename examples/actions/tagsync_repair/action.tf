# terraform apply -invoke=action.tagsync_repair.sinusoid
action "tagsync_repair" "sinusoid" {
  config {
    task  = tagsync_task.boilers.name
    tags  = ["SINUSOID"]
    start = "*-1d"
  }
}
