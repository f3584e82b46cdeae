package e2e

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestAMappingThatADestinationCannotTakeIsRefused(t *testing.T) {
	t.Parallel()
	colour := map[string]string{"colour": "red"}
	for _, test := range []struct {
		name        string
		to          kind
		mapping     mapping.Spec
		onKeyChange *string
		path, says  string
	}{
		{"PI has no metadata", toPI, mapping.Spec{Metadata: colour}, nil, "mapping.metadata", "descriptor, engunits"},
		{"stage has no metadata", toStage, mapping.Spec{Metadata: colour}, nil, "mapping.metadata", "description, unit"},
		{"a node has no metadata", toNodes, mapping.Spec{Metadata: colour}, nil, "mapping.metadata", "sourceUnit, sourceId"},
		{"PI lists its properties", toPI, mapping.Spec{Properties: colour}, nil, "mapping.properties.colour", "descriptor, engunits"},
		{"CDS lists its properties", toCDS, mapping.Spec{Properties: colour}, nil, "mapping.properties.colour", "Name, Description, Uom, Step"},
		{"stage lists its properties", toStage, mapping.Spec{Properties: colour}, nil, "mapping.properties.colour", "description, unit"},
		{
			"CDS lists what can be searched", toCDS, mapping.Spec{AdditionalMatches: map[string][]string{"Uom": {"[tag.uom]"}}}, nil,
			"mapping.additional_matches.Uom", "Id or Name",
		},
		{"a stream cannot be renamed", toCDS, mapping.Spec{}, new(api.RenameKeys), "on_key_change", `"keep" or "create"`},
		{"a node cannot be renamed", toNodes, mapping.Spec{}, new(api.RenameKeys), "on_key_change", `"keep" or "create"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			l := newLink(t, test.to, "flow")
			l.pattern.Mapping, l.pattern.OnKeyChange = &test.mapping, test.onKeyChange
			_, err := l.TryPlan(l.pattern)
			plant.WantError(t, err, api.Invalid, test.path, test.says)
		})
	}
}
