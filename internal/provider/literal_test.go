package provider_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func TestAMistakeWithinAnObjectIsNamed(t *testing.T) {
	s := newScenario(t)
	s.config.Pattern, s.config.Task = nil, nil
	const (
		view    = `resource "tagsync_view" "x" {` + "\nname = \"x\"\nsource = \"a\"\ndestination = \"b\"\nkind = \"latest\"\ntable = \"t\"\n"
		pattern = `resource "tagsync_pattern" "x" {` + "\nname = \"x\"\nsource = \"a\"\ndestination = \"b\"\n"
		search  = `data "tagsync_tags" "x" {` + "\nsource = \"a\"\n"
	)
	var steps []step
	for _, c := range []struct{ rule, block, argument, on, says string }{
		{"a key of a shape", view, `shape = { path = "p", templte = "Pump" }`, "shape.templte", `no key "templte"`},
		{"a key deep within one", view, `shape = { path = "p", children = [{ attributes = [{ name = "F", colum = "f" }] }] }`, "shape.children.0.attributes.0.colum", `no key "colum"`},
		{"a key that is required", view, `shape = { template = "Pump" }`, "shape.path", "is required"},
		{"a key of a query", pattern, `queries = [{ name = "q", pointsource = "R" }]`, "queries.0.pointsource", `no key "pointsource"`},
		{"a text for a list", pattern, `mapping = { keep_in_sync = "name" }`, "mapping.keep_in_sync", "list of string"},
		{"a null in a map", pattern, `mapping = { metadata = { a = null } }`, "mapping.metadata.a", "cannot be null"},
		{"an object for a list, in a data source", search, `queries = { name = "q" }`, "queries", "list of object"},
	} {
		steps = append(steps, step{name: c.rule, try: func(config *plant.Config) { config.Extra = c.block + c.argument + "\n}\n" }, fails: &message{c.on, c.says}})
	}
	s.run(steps...)
}

func TestTheFormOfAnObjectIsNoChange(t *testing.T) {
	s := newScenario(t, "A")
	s.config.Pattern, s.config.Task = nil, nil
	const two = `resource "terraform_data" "two" { input = 2 }`
	with := func(arguments string) func(*plant.Config) {
		return func(c *plant.Config) {
			c.Extra = `variable "none" {
				type    = object({ key = optional(string) })
				default = null
			}
			variable "typed" {
				type    = list(object({ name = string, name_mask = string, point_source = optional(string) }))
				default = [{ name = "1", name_mask = "*" }]
			}
			resource "tagsync_pattern" "boilers" {
				name        = "boilers"
				source      = ` + source + `.name
				destination = ` + destination + ".name\n" + arguments + "\n}\n"
		}
	}
	s.run(
		step{name: "a number stands for its text", edit: with(`queries = [{ name = 1, name_mask = "*" }]`), base: holds(attributes{pattern: {"counts.total": "1"}})},
		step{name: "a typed list means the same", edit: with("queries = var.typed"), plans: actions{}},
		step{name: "an endpoint is added", edit: func(c *plant.Config) {
			c.Extra += `resource "tagsync_endpoint" "x" {` + "\nname = \"x\"\nstage = {}\nlimits = { concurrency = 2 }\n}\n"
		}},
		step{name: "a text means the same as its number", edit: func(c *plant.Config) { c.Extra = strings.Replace(c.Extra, "= 2", `= "2"`, 1) }, plans: actions{}},
		step{name: "an unknown part in another form is refused", try: func(c *plant.Config) {
			c.Extra = strings.Replace(c.Extra, `= "2"`, "= terraform_data.two.output, requests_per_second = null", 1) + two
		}, fails: &message{"limits.concurrency", "other keys or types"}},
		step{name: "an unknown part in the same form is applied", edit: func(c *plant.Config) {
			c.Extra = strings.Replace(c.Extra, `= "2"`, "= terraform_data.two.output", 1) + two
		}},
		step{name: "a mapping is added", edit: with("queries = var.typed\nmapping = { key = \"k:[tag.name]\" }")},
		step{name: "a typed null removes it", edit: with("queries = var.typed\nmapping = var.none"), plans: actions{pattern: update}},
		step{name: "an import block plans nothing", base: resource.TestStep{
			ResourceName: pattern, ImportState: true, ImportStateId: "boilers", ImportStateKind: resource.ImportBlockWithID,
		}},
	)
}
