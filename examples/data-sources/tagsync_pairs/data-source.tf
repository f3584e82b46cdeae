data "tagsync_pairs" "orphans" {
  pattern  = tagsync_pattern.boilers.name
  orphaned = true
  limit    = 20
}

check "no_orphans" {
  assert {
    condition     = length(data.tagsync_pairs.orphans.pairs) == 0
    error_message = "These tags no longer get values: ${join(", ", data.tagsync_pairs.orphans.pairs[*].destination_name)}."
  }
}

data "tagsync_pairs" "batch" {
  pattern     = tagsync_pattern.boilers.name
  source_mask = "BA:*"
  orphaned    = false

  lifecycle {
    postcondition {
      condition     = length(self.pairs) > 0
      error_message = "No batch tag is replicated, so the dashboard would be empty."
    }
  }
}

# For a dashboard that needs the destination's own ids.
output "batch_ids" {
  value = { for pair in data.tagsync_pairs.batch.pairs : pair.source_name => pair.destination_id }
}
