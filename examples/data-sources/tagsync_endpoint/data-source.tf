data "tagsync_endpoint" "plant" {
  name = tagsync_endpoint.plant.name
}

# A check only warns, so an outage blocks no other change.
check "plant_answers" {
  assert {
    condition     = data.tagsync_endpoint.plant.reachable
    error_message = data.tagsync_endpoint.plant.error
  }
}

data "tagsync_endpoint" "cloud" {
  name = tagsync_endpoint.cloud.name

  # A postcondition stops the run. can_write is null while CDF cannot be reached.
  lifecycle {
    postcondition {
      condition     = self.can_write != false
      error_message = "The client needs timeSeriesAcl:WRITE in project ${self.cdf.project}."
    }
  }
}

output "pi_web_api_version" {
  value = data.tagsync_endpoint.plant.server_version
}
