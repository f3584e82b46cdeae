package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// RenderSample fills the template in from a made-up tag, whose fields are named as tokens are, without "tag.".
func (t Template) RenderSample(sample map[string]string) (string, error) {
	fields := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(sample)) {
		p, err := resolve("tag." + name)
		if err != nil {
			return "", fmt.Errorf("the field %q: %w", name, err)
		}
		if _, given := fields[p.field()]; given {
			return "", fmt.Errorf("the field %q gives %s a second time; remove one", name, p.field())
		}
		fields[p.field()] = sample[name]
	}
	if server, name := fields["servername"], fields["name"]; server != "" && name != "" {
		fields["path"] = cmp.Or(fields["path"], tokens["tag.path"](&series.Tag{Server: server, Name: name}))
	}
	filled := slices.Clone(t)
	for i, p := range filled {
		if p.value == nil {
			continue
		}
		text, given := fields[p.field()]
		if !given {
			return "", fmt.Errorf(`the template needs the tag's %s; add %q = "..." to the sample`, p.field(), p.field())
		}
		filled[i].literal, filled[i].value = text, nil
	}
	return filled.Render(nil), nil
}

// field is the name that a sample has for the part's value.
func (p part) field() string {
	if p.attribute != "" && !slices.Contains(standardAttributes, p.attribute) {
		return strings.TrimPrefix(attributePrefix, "tag.") + p.attribute
	}
	return cmp.Or(p.attribute, strings.TrimPrefix(p.token, "tag."))
}
