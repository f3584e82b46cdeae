package assets_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestAttributesTradePlacesWithTheirTemplates(t *testing.T) {
	const pump, machine = "ElementTemplates[Pump]", "ElementTemplates[Machine]"
	for name, c := range map[string]struct {
		edit func(plant.Modeller)
		// was and is name an attribute that keeps its identity.
		was, is string
	}{
		"names are traded": {func(m plant.Modeller) {
			m.Edit(`North\P-1|Wear`, `{"Name":"Strokes"}`)
			m.Add(pump, "attributetemplates", `{"Name":"Wear"}`)
			m.Delete(pump + "|Duty")
			m.Add(`North\P-1`, "attributes", `{"Name":"Duty","Type":"String"}`)
		}, "Wear", "Strokes"},
		"the element leaves a template that gains the name": {func(m plant.Modeller) {
			m.Edit(`North\P-1`, `{"TemplateName":"Machine"}`)
			m.Add(pump, "attributetemplates", `{"Name":"Wear"}`)
		}, "Wear", "Wear"},
		"a template takes an attribute over, and renames it": {func(m plant.Modeller) {
			m.Add(pump, "attributetemplates", `{"Name":"Wear","Type":"Int32"}`)
			m.Edit(pump+"|Wear", `{"Name":"Strokes"}`)
		}, "Wear/Note", "Strokes/Note"},
		"a template takes an attribute over, and excludes it": {func(m plant.Modeller) {
			m.Add(machine, "attributetemplates", `{"Name":"Wear","Type":"Int32","IsExcluded":true}`)
			m.Edit(`North\P-1|Wear`, `{"IsExcluded":false}`)
		}, "Wear", "Wear"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sync.DeleteRemoved = new(api.Manual)
			f.model.Add(`North\P-1|Wear`, "attributes", `{"Name":"Note"}`)
			f.apply()
			before := f.copies()["North/P-1/"+c.was].id
			c.edit(f.model)
			f.converges()
			if before == "" || f.compared["North/P-1/"+c.is].id != before {
				t.Errorf("%s has lost its identity as %s", c.was, c.is)
			}
		})
	}
}
