# "site-a/temp.1-7"
output "key" {
  value = provider::tagsync::render_template(
    "site-a/[tag.name | trim_prefix('BA:') | lower]-[tag.id]",
    { name = "BA:TEMP.1", id = 7 },
  )
}
