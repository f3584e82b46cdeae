resource "tagsync_endpoint" "reports" {
  name  = "reports"
  stage = {}
}

# A row for each value.
resource "tagsync_view" "raw" {
  name          = "raw"
  kind          = "recorded"
  source        = tagsync_endpoint.plant.name
  destination   = tagsync_endpoint.reports.name
  table         = "pump_values"
  queries       = [{ name = "pumps", name_mask = "SIM.*" }]
  history_start = "*-1d"
}

# A row for each pump and shift, on the plant's own clock.
resource "tagsync_view" "pumps" {
  name          = "pumps"
  kind          = "asset"
  source        = tagsync_endpoint.plant.name
  destination   = tagsync_endpoint.reports.name
  table         = "pump_shifts"
  history_start = "*-7d"
  interval      = "8h"
  time_zone     = "Europe/Oslo"

  shape = {
    path     = "\\\\AF01\\Plant"
    template = "Pump"
    attributes = [
      { name = "Flow", summaries = ["average", "maximum"] },
      { name = "Maker", optional = true },
    ]
  }
}
