package provider_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestBadConfiguration(t *testing.T) {
	const unknown = "${terraform_data.later.id}"
	for _, test := range []struct {
		name  string
		spoil func(*plant.Config)
		want  message
		// offline mistakes are found by validation, before any request.
		offline bool
	}{
		{"an unknown token", func(c *plant.Config) {
			c.Pattern.Mapping = &mapping.Spec{Metadata: map[string]string{"site": "[tag.nope]"}}
		}, message{"mapping.metadata.site", "unknown token [tag.nope]"}, true},
		{"an unknown filter", func(c *plant.Config) {
			c.Pattern.Mapping = &mapping.Spec{Key: new("[tag.name | title]")}
		}, message{"mapping.key", "is not a filter"}, true},
		{"a bad mask", func(c *plant.Config) { c.Pattern.Queries[0].NameMask = new("") }, message{"queries.0.name_mask", "cannot be empty"}, true},
		{"a null element", func(c *plant.Config) { c.Pattern.Tags = []string{"A", "${null}"} }, message{"tags.1", "cannot be null"}, true},
		{"a bad time", func(c *plant.Config) { c.Task.HistoryStart = "last week" }, message{"history_start", "is not a time"}, true},
		{"a preview of two things", func(c *plant.Config) {
			c.Extra = preview(arguments{"pattern": "boilers", "tags": []string{"A"}})
		}, message{"pattern", "remove either it or them"}, true},
		{"a bad address", func(c *plant.Config) { c.Provider["address"] = "runtime.sock" }, message{"address", "unix:///"}, true},
		{"an unknown address", func(c *plant.Config) { c.Provider["address"] = unknown }, message{"address", "not known until apply"}, true},
		{"a runtime that is not there", func(c *plant.Config) {
			c.Provider["address"] = c.Provider["address"].(string) + "2"
		}, message{"", "Check the address"}, true},
		{"two endpoints of one name", func(c *plant.Config) {
			c.Extra = plant.Block(`resource "tagsync_endpoint" "twin"`, api.Endpoint{Name: "CLOUD", Description: new("${" + destination + ".name}"), Stage: &api.Stage{}})
		}, message{"name", "give each its own name"}, false},
		{"a task of an unknown pattern", func(c *plant.Config) { c.Task.Pattern = "boiler" }, message{"pattern", `no pattern named "boiler"`}, false},
		{"two tasks of one pattern", func(c *plant.Config) {
			c.Extra = plant.Block(`resource "tagsync_task" "twin"`, api.Task{Name: "twin", Pattern: c.Task.Pattern, HistoryStart: "*"})
		}, message{"pattern", "a tag has one writer"}, false},
		{"a property that the destination lacks", func(c *plant.Config) {
			c.Pattern.Mapping = &mapping.Spec{Properties: map[string]string{"colour": "red"}}
		}, message{"mapping.properties.colour", "no property"}, false},
		{"more tags than allowed", func(c *plant.Config) { c.Pattern.MaxCreates = new(0) }, message{"max_creates", "raise max_creates"}, false},
		{"an unknown tag name", func(c *plant.Config) { c.Pattern.Tags = []string{unknown} }, message{"tags.0", "not known until apply"}, false},
		{"an unknown mask", func(c *plant.Config) {
			c.Pattern.Queries = []api.Query{{Name: "all", NameMask: new(unknown)}}
		}, message{"queries.0.name_mask", "not known until apply"}, false},
		{"an unknown URL", func(c *plant.Config) { c.Source.PI.URL = unknown }, message{"source", "not known until apply"}, false},
		{"an unknown secret", func(c *plant.Config) { c.Destination.CDF.OAuth.ClientSecret = new(unknown) }, message{"destination", "not known until apply"}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScenario(t, "A")
			test.spoil(&s.config)
			s.config.Extra += `resource "terraform_data" "later" {}`
			s.run(step{name: "first plan", fails: &test.want, after: func() {
				s.wantNames()
				plant.Equal(t, "no request was made", s.PI.Stats().Requests+s.CDF.Stats().Requests == 0, test.offline)
			}})
		})
	}
}
