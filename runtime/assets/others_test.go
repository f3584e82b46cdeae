package assets_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestWhatOthersMadeSurvivesADeletion(t *testing.T) {
	const inlet = `Site A\South\Inlet`
	for name, c := range map[string]struct {
		removed string
		make    func(there plant.Modeller)
		stays   string
	}{
		"a child":      {`South\Inlet`, func(m plant.Modeller) { m.Add(inlet, "elements", `{"Name":"Local"}`) }, "Site A/South/Inlet/Local"},
		"an attribute": {`South\Inlet`, func(m plant.Modeller) { m.Add(inlet, "attributes", `{"Name":"Local"}`) }, "Site A/South/Inlet/Local"},
		"a reference":  {`South\Inlet`, func(m plant.Modeller) { m.Link(inlet, `Site A\North`) }, "Site A/North/Inlet"},
		"a reference from outside the path": {`South\Inlet`, func(m plant.Modeller) {
			m.Add("", "elements", `{"Name":"View"}`)
			m.Link(inlet, "View")
		}, "View/Inlet"},
		"an element's attribute from the template": {"ElementTemplates[Pump]|Duty", func(m plant.Modeller) {
			m.Add("Site A", "elements", `{"Name":"Local","TemplateName":"Pump"}`)
		}, "Site A/Local/Duty"},
		"an attribute under one from the template": {"ElementTemplates[Pump]|Duty", func(m plant.Modeller) {
			m.Add(`Site A\North\P-1|Duty`, "attributes", `{"Name":"Local"}`)
		}, "Site A/North/P-1/Duty/Local"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sync.DeleteRemoved = new(api.Manual)
			f.apply()
			f.model.Delete(c.removed)
			reviewed := f.plan()
			c.make(f.there)
			record, err := f.runtime.TryApplyAssets(f.sync, reviewed)
			plant.Must(t, err)
			plant.Contains(t, fmt.Sprint(record.Warnings), "since the plan")
			plant.Contains(t, warnings(f.apply()), "not deleted")
			plant.Equal(t, c.stays+" stays", dump(t, f.archive.PI, central)[c.stays].id != "", true)
		})
	}
}

func TestAnElementThatGainsAChildDuringTheApplyIsNotDeleted(t *testing.T) {
	f := newFixture(t)
	f.sync.DeleteRemoved = new(api.Manual)
	f.apply()
	f.model.Delete(`South\Inlet`)
	reviewed, before := f.plan(), f.archive.PI.Stats().Writes
	var once sync.Once
	f.archive.Host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		// The first writes delete the element's attributes.
		if f.archive.PI.Stats().Writes > before {
			once.Do(func() { f.there.Add(`Site A\South\Inlet`, "elements", `{"Name":"Local"}`) })
		}
		f.archive.PI.ServeHTTP(w, r)
	})
	record, err := f.runtime.TryApplyAssets(f.sync, reviewed)
	plant.Must(t, err)
	plant.Contains(t, fmt.Sprint(record.Warnings), "still has children")
	plant.Contains(t, f.copies()["South/Inlet/Local"].fields, "Local")
}

func TestWhatTakesThePlaceOfAnAbandonedCreationIsNotDeleted(t *testing.T) {
	f := newFixture(t)
	f.sync.DeleteRemoved = new(api.Manual)
	f.apply()
	f.model.Add("", "elements", `{"Name":"West"}`)
	plant.Equal(t, "the run is cut", f.isCutAfter(0), true)
	f.model.Delete("West")
	plant.Equal(t, "orphans", short(f.apply().Changes.Orphan), []string{"West"})
	f.there.Add("Site A", "elements", `{"Name":"West"}`)
	plant.Equal(t, "deletions", f.plan().Assets.DeleteCount, 0)
}

func TestATemplatesRenameDisplacesNoAttribute(t *testing.T) {
	f := newFixture(t)
	f.apply()
	f.there.Add(`Site A\North\P-1`, "attributes", `{"Name":"Role","Description":"Local"}`)
	f.model.Edit("ElementTemplates[Pump]|Duty", `{"Name":"Role"}`)
	plant.Contains(t, f.apply().Names.Conflicts[plant.ExampleDatabase+`\ElementTemplates[Pump]|Role`], `P-1|Role exists already`)
	plant.Contains(t, f.copies()["North/P-1/Role"].fields, "Local")
}

func TestANewDefaultIsWrittenOnlyWhereItIsNotInherited(t *testing.T) {
	f := newFixture(t)
	f.apply()
	f.model.Edit("ElementTemplates[Machine]|Maker", `{"DefaultValue":"none"}`)
	before := f.archive.PI.Stats().Writes
	f.converges()
	plant.Equal(t, "writes", f.archive.PI.Stats().Writes-before, 1)

	f.there.Call(http.MethodPut, `Site A\North\P-2|Maker`, "value", `{"Value":"none"}`)
	f.model.Edit("ElementTemplates[Machine]|Maker", `{"DefaultValue":"Acme"}`)
	plant.Contains(t, fmt.Sprint(short(f.converges().Changes.Update)), `North\P-2|Maker`)
}
