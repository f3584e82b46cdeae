package pi_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

func TestAdministratorEditsHistory(t *testing.T) {
	s := newPlant(t, pi.Config{})
	flagged, replaced := at(0, "New"), at(2, "Off")
	flagged.Questionable, flagged.Bad = true, true
	must(t, s.Insert("mode", flagged, at(1, pi.SystemState("Site State"))))
	must(t, s.Replace("Mode", replaced))
	must(t, s.Remove("Mode", at(3, nil)))
	replaced.Substituted = true

	want := []pi.Event{flagged, at(1, "Off"), at(1, pi.SystemState("Site State")), replaced}
	if diff := cmp.Diff(want, s.Events("Mode")); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func TestAdministratorEditsPoints(t *testing.T) {
	playAll(t, []scenario{
		{name: "an id can be reused, with another creation date", steps: []step{
			{admin: func(s *pi.Server) error { return s.AddPoint(pi.Point{ID: 10, Name: "Restored"}) },
				do: "GET points/<#10>/attributes?name=tag&name=creationdate", want: `200 …"Restored"…"2024-03-13T12:00:00.00001Z"…`},
		}},
		{name: "a change of type keeps old events as they were", steps: []step{
			{admin: func(s *pi.Server) error {
				return s.EditPoint("Flow", func(p *pi.Point) { p.PointType, p.ExDesc = "String", "x" })
			}, do: writeFlow + value(5, `"high"`), want: "202"},
			{do: flow + between(4, 5), want: `200 [4=4.0 5="high"]`},
			{do: searching + "exdesc:x␣instrumenttag:FT1␣pointsource:R", want: names("Flow")},
		}},
	})
}

func TestAdministratorMistakes(t *testing.T) {
	s := newPlant(t, pi.Config{Generate: 1})
	for want, err := range map[string]error{
		`add point "X": the Id 1 is taken by point "Flow"`: s.AddPoint(pi.Point{ID: 1, Name: "X"}),
		`add point "flow": …is taken…`:                     s.AddPoint(pi.Point{Name: "flow"}),
		`delete point "Gone": there is no such point`:      s.DeletePoint("Gone"),
		`…fixed at creation`:                               s.EditPoint("Flow", func(p *pi.Point) { p.Future = true }),
		`…not bool`:                                        s.Insert("Flow", at(1, true)),
		`…[-11046]…`:                                       s.Snapshot("Flow", at(99, 1)),
		`…are computed…`:                                   s.Insert("SIM.0000001", at(1, 1)),
	} {
		if err == nil || !matches(want, err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
