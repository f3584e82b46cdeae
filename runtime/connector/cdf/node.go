package cdf

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

const (
	viewSpace = "cdf_cdm"
	viewKey   = "CogniteTimeSeries/v1"
	unitSpace = "cdf_cdm_units"
	// markPrefix starts the entry of a node's tags that is its mark. An entry can be added beside whatever others wrote.
	markPrefix = mapping.MarkKey + ":"
)

type instanceID struct {
	Space      string `json:"space"`
	ExternalID string `json:"externalId"`
}

// nodeID holds the time of creation, so that a node which is deleted and made again is
// a new tag, whose history is sent again. The series' own id can take minutes to appear.
func nodeID(id instanceID, created int64) string {
	return id.Space + ":" + id.ExternalID + "@" + strconv.FormatInt(created, 10)
}

func parseNodeID(id string) (instanceID, bool) {
	space, rest, _ := strings.Cut(id, ":")
	end := strings.LastIndexByte(rest, '@')
	if end < 0 {
		return instanceID{}, false
	}
	return instanceID{space, rest[:end]}, true
}

// nodeName is how requests about instances name a node.
type nodeName struct {
	InstanceType string `json:"instanceType"`
	instanceID
}

func (n nodeName) identity() reference { return reference{InstanceID: n.instanceID} }

// source is the view that all reads and writes go through. Cognite's extractor writes through one that extends it.
type source struct {
	Source     map[string]string `json:"source"`
	Properties map[string]any    `json:"properties,omitzero"`
}

func throughView(properties map[string]any) []source { return through(viewKey, properties) }

func through(view string, properties map[string]any) []source {
	name, version, _ := strings.Cut(view, "/")
	return []source{{map[string]string{"type": "view", "space": viewSpace, "externalId": name, "version": version}, properties}}
}

// node is a node in a reply.
type node struct {
	nodeName
	Version, CreatedTime int64
	WasModified          bool
	Properties           map[string]map[string]nodeProperties
}

type nodeProperties struct {
	Type, Name, Description, SourceUnit, SourceID, SourceContext string
	IsStep                                                       bool
	Unit, Parent                                                 instanceID
	Assets                                                       []instanceID
	Tags                                                         []string
}

func (n *node) id() string { return nodeID(n.instanceID, n.CreatedTime) }

// series has no Type if the node is no time series.
func (n *node) series() nodeProperties { return n.Properties[viewSpace][viewKey] }

func isMark(tag string) bool { return strings.HasPrefix(tag, markPrefix) }

func (n *node) existing() plan.Existing {
	p := n.series()
	e := plan.Existing{ID: n.id(), Key: n.ExternalID, Type: p.Type, Properties: map[string]string{}}
	if i := slices.IndexFunc(p.Tags, isMark); i >= 0 {
		e.Mark = p.Tags[i][len(markPrefix):]
	}
	for name, value := range map[string]string{
		"name": p.Name, "description": p.Description, "sourceUnit": p.SourceUnit, "sourceId": p.SourceID,
		"sourceContext": p.SourceContext, "isStep": strconv.FormatBool(p.IsStep), api.CDFUnit: p.Unit.ExternalID,
	} {
		if value != "" {
			e.Properties[name] = value
		}
	}
	return e
}

// nodeWrite is skipped if the node has changed since the version that it names, which is zero for a new one.
type nodeWrite struct {
	nodeName
	ExistingVersion int64    `json:"existingVersion"`
	Sources         []source `json:"sources"`
}

func setProperty(properties map[string]any, name, value string) {
	switch {
	case name == "isStep":
		properties[name] = value == "true"
	case name != api.CDFUnit:
		properties[name] = value
	case value == "":
		properties["unit"] = nil
	default:
		properties["unit"] = instanceID{unitSpace, value}
	}
}

func newNode(name nodeName, o *plan.Object) nodeWrite {
	properties := map[string]any{"type": o.Type, "tags": []string{markPrefix + o.SourceID}}
	for name, value := range o.Properties {
		setProperty(properties, name, value)
	}
	return nodeWrite{name, 0, throughView(properties)}
}

// edited repeats the type, which CDF may want in every write as it is required.
func (n *node) edited(c *plan.Change) nodeWrite {
	properties := map[string]any{"type": n.series().Type}
	if c.SetMark {
		properties["tags"] = append(slices.DeleteFunc(slices.Clone(n.series().Tags), isMark), markPrefix+c.SourceID)
	}
	for name, edit := range c.Edits {
		setProperty(properties, name, edit.New)
	}
	return nodeWrite{n.nodeName, n.Version, throughView(properties)}
}
