data "tagsync_assets" "pumps" {
  source         = tagsync_endpoint.plant.name
  path           = "\\\\AF01\\Plant"
  template       = "Pump"
  attribute_name = "Flow"
}

output "pump_flow_tags" {
  value = { for pump in data.tagsync_assets.pumps.elements : pump.path => pump.attributes[0].tags }
}
