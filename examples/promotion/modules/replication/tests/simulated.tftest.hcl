# Needs these simulators, and a runtime home of its own:
#   tagsync simulate pi  --listen 127.0.0.1:8081 --generate 12
#   tagsync simulate cdf --listen 127.0.0.1:8082
#   TAGSYNC_HOME=$(mktemp -d) terraform test

variables {
  site          = "lab"
  pi            = { url = "http://127.0.0.1:8081/piwebapi", data_archive = "PISRV01", username = "svc" }
  cdf           = { url = "http://127.0.0.1:8082", project = "demo", token_url = "http://127.0.0.1:8082/token", client_id = "tagsync" }
  masks         = { first = "SIM.000000?" }
  history_start = "*-10m"
  pi_password   = "simulated"
  cdf_secret    = "simulated"
}

run "keys_name_the_site" {
  command = plan

  assert {
    condition     = tagsync_pattern.process.changes.create["SIM.0000001"] == "lab:SIM.0000001"
    error_message = "A key lacks its site."
  }
}

run "a_site_name_cannot_hold_a_token" {
  command = plan

  variables {
    site = "[tag.id]"
  }

  expect_failures = [var.site]
}

run "the_masks_select_the_tags" {
  assert {
    condition     = tagsync_pattern.process.counts.total == 9 && tagsync_pattern.process.counts.conflicts == 0
    error_message = "Nine tags should be selected, with no conflict."
  }
}

run "a_wider_mask_adds_only_the_rest" {
  command = plan

  variables {
    masks = { first = "SIM.*" }
  }

  assert {
    condition     = keys(tagsync_pattern.process.changes.create) == tolist(["SIM.0000010", "SIM.0000011", "SIM.0000012"])
    error_message = "Only the three further tags should be created."
  }
}
