package mapping

import (
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// rules has limits that are easy to reach.
var rules = Rules{
	Destination: "Cloud",
	Key:         Property{Name: "id", MaxLength: 12},
	Properties:  []Property{{Name: "name"}, {Name: "unit", MaxLength: 4}, {Name: "step", Values: []string{"true", "false"}, Derived: "[tag.step]"}},
	Metadata:    &MetadataLimits{Pairs: 4, KeyBytes: 16, TotalBytes: markBytes + 20},
	Types:       map[series.Type][]string{series.Float32: {"number"}, series.Digital: {"number", "text"}},
	Default:     Spec{Key: new("pi:[tag.name]"), Properties: texts{"name": "[tag.name]"}, Metadata: texts{"id": "[tag.id]"}},
}

type texts = map[string]string

func TestFaultsCarryTheirPath(t *testing.T) {
	for _, tt := range []struct {
		name       string
		spec       Spec
		path, says string
	}{
		{"blank key", Spec{Key: new(" ")}, "key", "cannot be empty"},
		{"unknown token", Spec{Key: new("[tag.nme]")}, "key", "[tag.name]"},
		{"open token", Spec{Properties: texts{"name": "[tag.name"}}, "properties/name", "never closed"},
		{"empty token", Spec{Metadata: texts{"a.b": "[]"}}, "metadata/a.b", "unknown token"},
		{"bad match", Spec{AdditionalMatches: map[string][]string{"id": {"ok", "["}}}, "additional_matches/id/1", "never closed"},
		{"unsearchable match", Spec{AdditionalMatches: map[string][]string{"name": {"x"}}}, "additional_matches/name", "use id"},
		{"key as a property", Spec{Properties: texts{"id": "x"}}, "properties/id", "mapping.key"},
		{"unknown property", Spec{Properties: texts{"Name": "x"}}, "properties/Name", "name, unit, step"},
		{"unknown property kept in sync", Spec{Properties: texts{"units": "x"}, KeepInSync: []string{"units"}}, "properties/units", "name, unit, step"},
		{"no room for the mark", Spec{Metadata: texts{"a": "", "b": "", "c": "", "d": ""}}, "metadata", "at most 3"},
		{"empty metadata key", Spec{Metadata: texts{"": "x"}}, "metadata/", "1 to 16 bytes"},
		{"long metadata key", Spec{Metadata: texts{"ééééééééé": "x"}}, "metadata/ééééééééé", "1 to 16 bytes"},
		{"the mark's key", Spec{Metadata: texts{"TagSync_Source": "x"}}, "metadata/TagSync_Source", "another key"},
		{"keys that differ in case", Spec{Metadata: texts{"A": "x", "a": "x"}}, "metadata/a", "only in case"},
		{"key kept in sync", Spec{KeepInSync: []string{"name", "id"}}, "keep_in_sync/1", "cannot be kept"},
		{"unmapped property kept in sync", Spec{KeepInSync: []string{"unit"}}, "keep_in_sync/0", "name, step, metadata.id"},
	} {
		_, faults := Compile(tt.spec, &rules)
		if len(faults) != 1 || strings.Join(faults[0].Path, "/") != tt.path || !strings.Contains(faults[0].Message, tt.says) {
			t.Errorf("%s: faults = %q, want one at %s that says %q", tt.name, faults, tt.path, tt.says)
		}
	}
}

func TestMetadataIsRefusedWhereThereIsNone(t *testing.T) {
	bare := rules
	bare.Metadata = nil
	if _, faults := Compile(Spec{Metadata: texts{"a": "x"}, KeepInSync: []string{"metadata.a"}}, &bare); len(faults) != 1 || !slices.Equal(faults[0].Path, []string{"metadata"}) {
		t.Errorf("faults = %q, want one at metadata", faults)
	}
}

func compile(t *testing.T, s Spec) *Mapper {
	t.Helper()
	m, faults := Compile(s, &rules)
	if faults != nil {
		t.Fatalf("faults = %q", faults)
	}
	return m
}

func TestWatched(t *testing.T) {
	for _, tt := range []struct {
		name       string
		keep, want []string
	}{
		{"all that is mapped by default", nil, []string{"metadata.id", "name", "step"}},
		{"none for an empty list", []string{}, nil},
		{"sorted and once each", []string{"step", "name", "step"}, []string{"name", "step"}},
	} {
		if got := compile(t, Spec{KeepInSync: tt.keep}).Watched(); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestStatesAreNeededOnlyWhereTheirTokenIs(t *testing.T) {
	const token = "[tag.digitalstates]"
	for i, s := range []Spec{
		{}, {Key: new(token)}, {Properties: texts{"name": token}}, {Metadata: texts{"a": token}}, {AdditionalMatches: map[string][]string{"id": {token}}},
	} {
		if got := compile(t, s).NeedsStates(); got != (i > 0) {
			t.Errorf("%+v needs states = %v", s, got)
		}
	}
}
