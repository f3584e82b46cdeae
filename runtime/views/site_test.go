package views_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const database = `\\AF01\Site`

// site is a plant, a runtime and its stage.
type site struct {
	*plant.Plant
	*plant.Runtime
	*plant.Stage
	t *testing.T
	// zero is on the hour, and a few hours ago.
	zero time.Time
}

func newSite(t *testing.T, tags ...string) *site {
	t.Helper()
	t.Parallel()
	s := &site{Plant: plant.New(t), Runtime: plant.NewRuntime(t), t: t, zero: time.Now().UTC().Truncate(time.Hour).Add(-4 * time.Hour)}
	for _, name := range tags {
		s.addTag(name)
	}
	s.Stage = plant.NewStage(t, s.Home)
	source := s.SourceEndpoint()
	source.Limits = &api.Limits{RequestsPerSecond: new(float64(plant.Unhurried))}
	s.PutEndpoint(source)
	s.PutEndpoint(s.Endpoint())
	return s
}

func (s *site) addTag(name string) {
	s.t.Helper()
	plant.Must(s.t, s.PI.AddPoint(pi.Point{Name: name, Created: s.zero.AddDate(-1, 0, 0)}))
}

func (s *site) at(minute float64) time.Time {
	return s.zero.Add(time.Duration(minute * float64(time.Minute)))
}

func (s *site) text(minute float64) *string { return new(s.at(minute).Format(time.RFC3339)) }

// record takes pairs of a minute and a value, each in place of any at that time.
func (s *site) record(tag string, pairs ...float64) {
	s.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		plant.Must(s.t, s.PI.Replace(tag, pi.Event{Time: s.at(pairs[i]), Value: pairs[i+1]}))
	}
}

// minute is SQL for a row's.
func (s *site) minute() string { return fmt.Sprintf("(time_ns - %d) / 60e9", s.zero.UnixNano()) }

// load adds to the AF database.
func (s *site) load(xml ...string) {
	s.t.Helper()
	plant.Must(s.t, s.PI.LoadAF(strings.NewReader(`<AF><AFDatabase><Name>Site</Name>`+strings.Join(xml, "")+`</AFDatabase></AF>`)))
}

func element(name string, content ...string) string {
	return `<AFElement><Name>` + name + `</Name>` + strings.Join(content, "") + `</AFElement>`
}

func point(name, tag string) string {
	return `<AFAttribute><Name>` + name + `</Name><Type>Double</Type><DataReference>PI Point</DataReference><ConfigString>\\PISRV01\` + tag + `</ConfigString></AFAttribute>`
}

func static(name, kind, value string) string {
	return `<AFAttribute><Name>` + name + `</Name><Type>` + kind + `</Type><IsConfigurationItem>true</IsConfigurationItem><Value type="` + kind + `">` + value + `</Value></AFAttribute>`
}

func frame(name, element string, start, end time.Time) string {
	return `<AFEventFrame><Name>` + name + `</Name><StartTime>` + start.Format(time.RFC3339) + `</StartTime><EndTime>` + end.Format(time.RFC3339) +
		`</EndTime><AFElementRef>` + element + `</AFElementRef></AFEventFrame>`
}

// shaped returns a view of the elements that have the attributes, which looks for matches as often as is allowed.
func shaped(kind string, attributes ...api.ShapeAttribute) api.View {
	v := plant.View()
	v.Form, v.Queries, v.HistoryStart, v.MatchInterval = kind, nil, nil, new("1s")
	v.Shape = &api.Shape{Path: database, Attributes: attributes}
	return v
}

func (s *site) repair(selection api.Selection) api.Incident {
	s.t.Helper()
	selection.Task = "raw"
	repair, err := s.Repair(s.t.Context(), selection)
	plant.Must(s.t, err)
	repair, err = s.AwaitRepair(s.t.Context(), repair, func(api.Incident) {})
	plant.Must(s.t, err)
	return repair
}

func (s *site) exec(statement string) {
	s.t.Helper()
	_, err := s.DB.Exec(statement)
	plant.Must(s.t, err)
}
