package plant

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Unnamed stands for any system state on a numeric series of CDF, which keeps only a status.
const Unnamed pi.SystemState = "Bad"

// Project is the plant's classic time series, as a Target.
type Project struct{ *Plant }

// Endpoint implements Target.
func (p Project) Endpoint() api.Endpoint { return p.DestinationEndpoint() }

// Keys implements Target.
func (p Project) Keys() []string { return slices.Sorted(maps.Keys(p.Series())) }

// Events implements Target.
func (p Project) Events(key string) []pi.Event {
	return p.asEvents(p.Datapoints(key), p.Series()[key].Metadata["digitalstates"])
}

const spaceName = "plants"

// Space is a data modeling space of the plant's project, as a Target.
type Space struct{ plant *Plant }

// NewSpace makes an empty space.
func (p *Plant) NewSpace() Space {
	p.t.Helper()
	p.Call("/models/spaces", object{"items": []object{{"space": spaceName}}}, nil)
	return Space{p}
}

// Endpoint implements Target.
func (s Space) Endpoint() api.Endpoint {
	e := s.plant.DestinationEndpoint()
	e.Name, e.CDF.Space = "nodes", new(spaceName)
	return e
}

// contexts returns each node's sourceContext, by its external id.
func (s Space) contexts() map[string]string {
	s.plant.t.Helper()
	all, view := map[string]string{}, object{"type": "view", "space": "cdf_cdm", "externalId": "CogniteTimeSeries", "version": "v1"}
	for query := (object{"instanceType": "node", "limit": 1000, "sources": []object{{"source": view}}}); query["cursor"] != ""; {
		var page struct {
			Items []struct {
				ExternalID string
				Properties map[string]map[string]struct{ SourceContext string }
			}
			NextCursor string
		}
		s.plant.Call("/models/instances/list", query, &page)
		for _, node := range page.Items {
			all[node.ExternalID] = node.Properties["cdf_cdm"]["CogniteTimeSeries/v1"].SourceContext
		}
		query["cursor"] = page.NextCursor
	}
	return all
}

// Keys implements Target.
func (s Space) Keys() []string { return slices.Sorted(maps.Keys(s.contexts())) }

// Events implements Target. It looks for the names of digital states in sourceContext.
func (s Space) Events(key string) []pi.Event {
	return s.plant.asEvents(s.plant.datapoints("instanceId", object{"space": spaceName, "externalId": key}), s.contexts()[key])
}

func (p *Plant) asEvents(datapoints []Datapoint, digitalStates string) (events []pi.Event) {
	p.t.Helper()
	var states map[string]string
	if digitalStates != "" {
		Must(p.t, json.Unmarshal([]byte(digitalStates), &states))
	}
	// The top bits of an OPC UA status code are its severity.
	const uncertain, bad = 0b01, 0b10
	for _, d := range datapoints {
		e := pi.Event{Time: time.UnixMilli(d.Timestamp).UTC(), Value: d.Value, Bad: d.Status.Code>>30 == bad, Questionable: d.Status.Code>>30 == uncertain}
		switch {
		case e.Bad && d.Value == nil:
			e.Value, e.Bad = Unnamed, false
		case states != nil:
			e.Value = states[fmt.Sprint(d.Value)]
		}
		events = append(events, e)
	}
	return events
}
