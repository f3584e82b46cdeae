package plant

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Config is a Terraform configuration. Any text in it may be an expression, written as "${...}".
type Config struct {
	Provider            map[string]any
	Source, Destination api.Endpoint
	// Pattern and Task may be nil.
	Pattern *api.Pattern
	Task    *api.Task
	// Extra is further HCL.
	Extra string
}

// The addresses of a Config's resources.
const (
	SourceAddress      = "tagsync_endpoint.plant"
	DestinationAddress = "tagsync_endpoint.cloud"
	PatternAddress     = "tagsync_pattern.boilers"
	TaskAddress        = "tagsync_task.feed"
)

// Config returns both endpoints, Pattern and Task, which refer to each other.
func (p *Plant) Config() Config {
	pattern, task := Pattern(), Task()
	pattern.Source, pattern.Destination = "${"+SourceAddress+".name}", "${"+DestinationAddress+".name}"
	task.Pattern = "${" + PatternAddress + ".name}"
	return Config{Provider: map[string]any{}, Source: p.SourceEndpoint(), Destination: p.DestinationEndpoint(), Pattern: &pattern, Task: &task}
}

// HCL returns the configuration's text.
func (c Config) HCL() string {
	return Block(`provider "tagsync"`, c.Provider) + resource(SourceAddress, c.Source) + resource(DestinationAddress, c.Destination) +
		resource(PatternAddress, c.Pattern) + resource(TaskAddress, c.Task) + c.Extra
}

func resource(address string, spec any) string {
	kind, name, _ := strings.Cut(address, ".")
	return Block(fmt.Sprintf("resource %q %q", kind, name), spec)
}

// Block writes the JSON fields of arguments as a block, or nothing for nil. A JSON value is also an HCL expression.
func Block(header string, arguments any) string {
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(arguments) // plain data always makes the round trip
	if _ = json.Unmarshal(encoded, &fields); fields == nil {
		return ""
	}
	text := header + " {\n"
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text += fmt.Sprintf("  %s = %s\n", name, fields[name])
	}
	return text + "}\n"
}

// Clone returns a copy that shares nothing with c.
func (c Config) Clone() (clone Config) {
	encoded, _ := json.Marshal(c) // plain data always makes the round trip
	_ = json.Unmarshal(encoded, &clone)
	return clone
}
