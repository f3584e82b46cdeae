package pi

import (
	"slices"
	"strings"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestVet(t *testing.T) {
	digital := func(set string, states ...series.DigitalState) series.Tag {
		return series.Tag{Type: series.Digital, DigitalSet: set, States: states}
	}
	plain, wide := series.Tag{Type: series.Float32}, series.Tag{Type: series.Float32, Span: 500}
	for _, test := range []struct {
		name, quirk    string
		tag            series.Tag
		properties     map[string]string
		existing       *sim.Point
		paired         bool
		fault, warning string
		unwritable     string
	}{
		{name: "a new point passes", tag: wide},
		{name: "a new set passes", tag: digital("New", modes...)},
		{name: "a set with the same states is shared", tag: digital("MODES", modes...)},
		{name: "a set with other states is a conflict", tag: digital("Modes", modes[0], series.DigitalState{Code: 1, Name: "Off"}), fault: `has 1="Auto" where the source's has 1="Off"`},
		{name: "a set with fewer states is a conflict", tag: digital("Modes", append(modes[:3:3], series.DigitalState{Code: 3, Name: "Off"})...), fault: "has no more states"},
		{name: "another name for the set avoids that", tag: digital("Modes", modes[0]), properties: map[string]string{"digitalset": "A_[tag.digitalset]"}},
		{name: "a set needs a legal name", tag: digital("a*b", modes...), fault: "cannot be named"},
		{name: "a set cannot have gaps", tag: digital("New", modes[0], modes[2]), fault: "without gaps"},
		{name: "an adopted point is judged by its own set", tag: digital("New", modes[0]), existing: &sim.Point{PointType: "Digital", DigitalSetName: "Modes"}, fault: `set "Modes"`},
		{name: "an adopted point that compresses is warned of", tag: plain, existing: &sim.Point{Compressing: true}, warning: "compresses"},
		{name: "an established pair is not", tag: plain, existing: &sim.Point{Compressing: true}, paired: true},
		{name: "a Float16 with another scale is a conflict", tag: series.Tag{Type: series.Float16, Span: 500}, existing: &sim.Point{PointType: "Float16"}, fault: "another zero or span"},
		{name: "a forecast needs a future point", tag: series.Tag{Type: series.Float32, Future: true}, existing: &sim.Point{}, warning: "not a future point"},
		{name: "a base point has no instrument tag", tag: plain, properties: map[string]string{"ptclassname": "base", "instrumenttag": "x"}, warning: "class base", unwritable: "instrumenttag"},
		{name: "an empty template never blanks security", tag: plain, properties: map[string]string{"ptsecurity": ""}, existing: &sim.Point{}, unwritable: "ptsecurity"},
		{name: "2018 cannot mark", quirk: "version-2018", tag: plain, warning: "gets no mark"},
		{name: "2018 shows no drift that it cannot mend", quirk: "version-2018", tag: wide, existing: &sim.Point{}, paired: true, warning: "cannot write span", unwritable: "span"},
		{name: "2018 is silent where nothing differs", quirk: "version-2018", tag: plain, existing: &sim.Point{}, paired: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, siteConfig{quirks: strings.Fields(test.quirk)})
			s.create(t, s.object(t, series.Tag{Name: "OTHER", Type: series.Digital, DigitalSet: "Modes", States: modes}, nil))
			test.tag.Name = "A"
			subject := connector.Subject{Object: new(s.object(t, test.tag, test.properties)), Paired: test.paired}
			if test.existing != nil {
				test.existing.Name = "A"
				s.adopt(t, *test.existing)
				subject.Existing = s.existing(t, "A")
			}
			writes := s.sim.Stats().Writes
			verdicts, err := s.Vet(t.Context(), []connector.Subject{subject})
			must(t, err)
			says := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if v := verdicts[0]; !says(v.Fault, test.fault) || !says(v.Warning, test.warning) || (test.unwritable != "" && !slices.Contains(v.Unwritable, test.unwritable)) {
				t.Errorf("verdict: %+v", v)
			}
			equal(t, s.sim.Stats().Writes, writes)
		})
	}
}

func TestTwoSourceSetsCannotShareAName(t *testing.T) {
	s := newSite(t, siteConfig{})
	objects := []plan.Object{
		s.object(t, series.Tag{Name: "A", Type: series.Digital, DigitalSet: "Modes", States: modes}, nil),
		s.object(t, series.Tag{Name: "B", Type: series.Digital, DigitalSet: "MODES", States: modes[:2]}, nil),
	}
	verdicts, err := s.Vet(t.Context(), []connector.Subject{{Object: &objects[0]}, {Object: &objects[1]}})
	must(t, err)
	outcomes, err := s.Create(t.Context(), objects)
	must(t, err)
	for i := range objects {
		if !strings.Contains(verdicts[i].Fault, "would both be") || outcomes[i].Err == nil {
			t.Errorf("tag %d: verdict %+v, outcome %+v", i, verdicts[i], outcomes[i])
		}
	}
	equal(t, s.sim.Stats().Writes, 0)
}
