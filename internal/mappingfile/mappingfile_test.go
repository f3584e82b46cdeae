package mappingfile_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/mappingfile"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

type texts = map[string]string

func TestRead(t *testing.T) {
	full := mappingfile.Arguments{
		Mapping: mapping.Spec{
			Key: new("PI_[tag.id]"), Properties: texts{"Name": "[tag.name]", "Step": "true"}, Metadata: texts{"Site": "7"},
			KeepInSync: []string{"Name", "metadata.Site"},
		},
		CreateMissing: new("never"), UpdateOnDrift: new("auto"), OrphanRetentionDays: new(30),
	}
	for _, test := range []struct {
		name, text string
		want       mappingfile.Arguments
	}{
		{"the key's template leaves the properties", `{"key": "Id", "properties": {"Id": "PI_[tag.id]", "Name": "[tag.name]", "Step": "true"}, "metadata": {"Site": "7"},
			"watch": ["Name", "Site"], "createmissing": "off", "updateondrift": "auto", "orphanretentiondays": 30}`, full},
		{"a BOM, any case, and bare constants", "\ufeff" + `{"Key": "id", "Properties": {"ID": "PI_[tag.id]", "name": "[tag.name]", "step": true}, "metadata": {"Site": 7},
			"watch": ["NAME", "Metadata.site"], "createMissing": "Off", "updateOnDrift": "AUTO", "orphanRetentionDays": "30"}`, full},
		{"what is left out stays unset", `{"key": "ExternalId", "properties": {"ExternalId": "a", "Name": "b"}}`,
			mappingfile.Arguments{Mapping: mapping.Spec{Key: new("a"), Properties: texts{"name": "b"}}}},
		{"empty is not left out", `{"key": "name", "properties": {"name": "a"}, "metadata": {}, "watch": [], "orphanretentiondays": 0}`,
			mappingfile.Arguments{Mapping: mapping.Spec{Key: new("a"), Properties: texts{}, Metadata: texts{}, KeepInSync: []string{}}, OrphanRetentionDays: new(0)}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := mappingfile.Read(test.text)
			plant.Must(t, err)
			plant.Equal(t, "arguments", got, test.want)
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const start = `{"key": "Id", "properties": {"Id": "a"}`
	for _, test := range []struct{ name, text, says string }{
		{"nothing", "", "line 1: the text is not JSON"},
		{"a last comma", start + ",\n}", "line 2: the text is not JSON"},
		{"two objects", start + "}{}", "not JSON"},
		{"a list", "[]", "a JSON array"},
		{"a mistyped field", start + `, "wacth": []}`, `unknown field "wacth"`},
		{"a repeated field", start + `, "metadata": {"a": "1", "A": "2"}}`, `"A" is given twice`},
		{"a text for a list", start + `, "watch": "Name"}`, "watch: found string in place of a list"},
		{"null for a template", start + `, "metadata": {"a": null}}`, "found null in place of a text"},
		{"no key", `{"properties": {"Id": "a"}}`, `"key" is missing`},
		{"a template as the key", `{"key": "[tag.name]"}`, "no destination identifies its tags by"},
		{"a key with no template", `{"key": "Id", "properties": {"Name": "a"}}`, `"Id" is not among "properties"`},
		{"an unknown token", start + `, "metadata": {"a": "[tag.nope]"}}`, "metadata.a: template"},
		{"watching the key", start + `, "watch": ["Id"]}`, "is the key"},
		{"watching what is not mapped", start + `, "watch": ["Name"]}`, `"Name" is in neither`},
		{"on could be manual or auto", start + `, "createmissing": "on"}`, `createmissing: "on" is not allowed`},
		{"part of a day", start + `, "orphanretentiondays": 1.5}`, "not a whole number"},
		{"too large", strings.Repeat(" ", 1<<20+1), "larger than 1 MB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := mappingfile.Read(test.text); err == nil || !strings.Contains(err.Error(), test.says) {
				t.Errorf("error = %v, want one that says %q", err, test.says)
			}
		})
	}
}
