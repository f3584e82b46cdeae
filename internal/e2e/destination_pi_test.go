package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

func TestADigitalSetWithOtherStatesIsAConflict(t *testing.T) {
	forEach(t, []kind{toPI, toPI2018}, func(t *testing.T, to kind) {
		l := newLink(t, to, "flow")
		addDigital(t, l.source.PI, "valve", "positions", "Closed", "Open")
		addDigital(t, l.target.(*plant.Archive).PI, "theirs", "positions", "Open", "Closed")
		wantConflict(t, l.Apply(l.pattern), "valve", "positions", "Closed")
		plant.Equal(t, "points", l.target.Keys(), []string{"flow", "theirs"})

		l.pattern.Mapping.Properties = map[string]string{"digitalset": "[tag.servername]_[tag.digitalset]"}
		l.Apply(l.pattern)
		l.wantSettled(2)
		plant.Equal(t, "the point's own set", l.target.(*plant.Archive).Attribute("valve", "digitalset"), "PISRV01_positions")
	})
}

func TestAnAdoptedPointThatCompressesIsWarnedAbout(t *testing.T) {
	t.Parallel()
	l := newLink(t, toPI, "flow", "level")
	archive := l.target.(*plant.Archive)
	plant.Must(t, archive.PI.AddPoint(pi.Point{Name: "flow", Compressing: true}))
	plant.Must(t, archive.PI.AddPoint(pi.Point{Name: "level"}))
	plan := l.Plan(l.pattern)
	plant.Equal(t, "tags to adopt", plan.Changes.AdoptCount, 2)
	warnings := fmt.Sprint(plan.Warnings)
	if plant.Contains(t, warnings, "flow", "compresses"); strings.Contains(warnings, "level") {
		t.Errorf("a point that does not compress is warned about: %s", warnings)
	}
}

func TestPointSourceAndSecurityAreMapped(t *testing.T) {
	t.Parallel()
	l := newLink(t, toPI, "flow")
	for _, want := range []map[string]string{
		{"pointsource": "NORTH", "ptsecurity": "piadmin: A(r,w) | PIWorld: A(r)", "datasecurity": "piadmin: A(r,w) | Operators: A(r)"},
		{"pointsource": "SOUTH", "ptsecurity": "piadmin: A(r,w)", "datasecurity": "piadmin: A(r,w)"},
	} {
		l.pattern.Mapping.Properties = want
		l.Apply(l.pattern)
		l.wantSettled(1)
		for name, value := range want {
			plant.Equal[any](t, name, l.target.(*plant.Archive).Attribute("flow", name), value)
		}
	}
}
