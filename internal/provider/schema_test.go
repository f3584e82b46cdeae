package provider_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/internal/provider"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

var (
	// A secret's default is the stored one, and one of several alternatives has none.
	givesDefault = regexp.MustCompile(`Default: \S|null keeps the stored one|[Ss]et exactly one of`)
	// givesUnit finds what a number counts or measures.
	givesUnit = regexp.MustCompile(`(?i)\b(number of|how many|the most \w+|so many \w+|more \w+ than|a second|at once|seconds|days|bytes|percent|engineering units|TCP port)\b`)
	isSpan    = regexp.MustCompile(`^(create|read|update|delete|invoke|timeout|expand_\w+|max_catch_up|\w+_(interval|window|than))$`)
	givesSpan = regexp.MustCompile(`\b\d+(ms|s|m|h|d)\b`)
	isTime    = regexp.MustCompile(`(_at|^start|^end|_start|_end|^first|^last|_to)$`)
	givesTime = regexp.MustCompile(`RFC 3339`)
)

// lacks returns what an attribute's description fails to give.
func lacks(a *tfprotov6.SchemaAttribute) (parts []string) {
	text := a.Description
	is := func(t tftypes.Type) bool { return a.Type != nil && a.Type.Is(t) }
	if len(strings.Fields(text)) < 2 || !strings.HasSuffix(text, ".") {
		parts = append(parts, "a meaning, in whole sentences")
	}
	if a.Optional && !givesDefault.MatchString(text) {
		parts = append(parts, `its default, after "Default: "`)
	}
	if (is(tftypes.Number) && !givesUnit.MatchString(text)) ||
		(is(tftypes.String) && isSpan.MatchString(a.Name) && !givesSpan.MatchString(text)) ||
		(is(tftypes.String) && isTime.MatchString(a.Name) && !givesTime.MatchString(text)) {
		parts = append(parts, "its unit")
	}
	return parts
}

var keyLine = regexp.MustCompile("- `(\\w+)` \\(([\\w ]+)(, Required)?\\) (.*)")

// takeKeys cuts the keys out of the description of an attribute that has no type.
func takeKeys(a *tfprotov6.SchemaAttribute) (keys []*tfprotov6.SchemaAttribute) {
	types := map[string]tftypes.Type{"String": tftypes.String, "Number": tftypes.Number, "Whole Number": tftypes.Number}
	for _, line := range keyLine.FindAllStringSubmatch(a.Description, -1) {
		keys = append(keys, &tfprotov6.SchemaAttribute{Name: line[1], Type: types[line[2]], Optional: line[3] == "", Description: line[4]})
	}
	a.Description, _, _ = strings.Cut(a.Description, " Type: ")
	return keys
}

func checkAttributes(t *testing.T, at string, attributes []*tfprotov6.SchemaAttribute) {
	for _, a := range attributes {
		if a.Type != nil && a.Type.Is(tftypes.DynamicPseudoType) {
			keys := takeKeys(a)
			if checkAttributes(t, at+"."+a.Name, keys); keys == nil {
				t.Errorf("%s.%s lists no keys", at, a.Name)
			}
		}
		if parts := lacks(a); parts != nil {
			t.Errorf("%s.%s lacks %s: %q", at, a.Name, strings.Join(parts, " and "), a.Description)
		}
		if a.NestedType != nil {
			checkAttributes(t, at+"."+a.Name, a.NestedType.Attributes)
		}
	}
}

func checkBlock(t *testing.T, at string, block *tfprotov6.SchemaBlock) {
	if block.Description == "" {
		t.Errorf("%s has no description", at)
	}
	checkAttributes(t, at, block.Attributes)
	for _, nested := range block.BlockTypes {
		checkBlock(t, at+"."+nested.TypeName, nested.Block)
	}
}

func TestEveryAttributeGivesMeaningDefaultAndUnit(t *testing.T) {
	t.Parallel()
	schemas, err := provider.NewServer().GetProviderSchema(t.Context(), new(tfprotov6.GetProviderSchemaRequest))
	plant.Must(t, err)
	plant.Equal(t, "diagnostics", schemas.Diagnostics, nil)
	checkBlock(t, "provider", schemas.Provider.Block)
	actions := map[string]*tfprotov6.Schema{}
	for name, action := range schemas.ActionSchemas {
		actions[name] = action.Schema
	}
	for prefix, all := range map[string]map[string]*tfprotov6.Schema{
		"": schemas.ResourceSchemas, "data.": schemas.DataSourceSchemas, "list.": schemas.ListResourceSchemas, "action.": actions,
	} {
		if len(all) == 0 {
			t.Errorf("there is no schema for %q", prefix)
		}
		for name, schema := range all {
			checkBlock(t, prefix+name, schema.Block)
		}
	}
}

func TestAnAssetSyncsAttributesSpeakOfObjects(t *testing.T) {
	t.Parallel()
	schemas, err := provider.NewServer().GetProviderSchema(t.Context(), new(tfprotov6.GetProviderSchemaRequest))
	plant.Must(t, err)
	ofPatterns := regexp.MustCompile(`(?i)\b(tags?|pattern)\b`)
	for rest := schemas.ResourceSchemas["tagsync_asset_sync"].Block.Attributes; len(rest) > 0; rest = rest[1:] {
		a := rest[0]
		if a.Name != "patterns" && ofPatterns.MatchString(a.Description) {
			t.Errorf("%s: %s", a.Name, a.Description)
		}
		if a.NestedType != nil {
			rest = append(rest, a.NestedType.Attributes...)
		}
	}
}
