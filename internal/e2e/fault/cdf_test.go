package fault

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// project is the plant's CDF project as a destination.
type project struct {
	plant.Project
	t      *testing.T
	tokens tokens
}

func newCDF(r *round) destination { return &project{Project: plant.Project{Plant: r.plant}, t: r.t} }

func (p *project) intercept(r *round) route {
	at := func(path string) func(*http.Request) bool {
		return func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, path) }
	}
	w := newWeb(r, p.Destination, at("/timeseries/data"), at("/timeseries/data/delete"))
	w.own = []fault{p.tokens.revoked(p.CDF.ExpireTokens, func() int64 { return p.CDF.Stats().Unauthorized })}
	return w
}

func (p *project) read(point pi.Point) []record {
	p.tokens.Lock()
	defer p.tokens.Unlock()
	key := "pi:" + point.Name
	var states map[string]string
	if point.DigitalSetName != "" {
		plant.Must(p.t, json.Unmarshal([]byte(p.Series()[key].Metadata["digitalstates"]), &states))
	}
	var records []record
	for _, d := range p.Datapoints(key) {
		if state, named := states[fmt.Sprint(d.Value)]; named {
			d.Value = state
		}
		records = append(records, datapoint(point, d.Timestamp, d.Value, d.Status.Code))
	}
	return records
}

// OPC UA status codes.
const (
	goodEdited           = 0x00DC0000
	uncertain            = 0x40000000
	uncertainSubstituted = 0x40910000
	bad                  = 0x80000000
)

var stateCodes = map[pi.SystemState]uint32{"Bad Input": 0x808C0000, "I/O Timeout": 0x800A0000, "Shutdown": 0x800C0000, "Calc Failed": bad}

func (*project) expect(point pi.Point, events []pi.Event) []record {
	var records []record
	for i, e := range events {
		value, status := e.Value, uint32(0)
		switch state, system := value.(pi.SystemState); {
		case system && point.PointType == "String":
			status = bad
		case system:
			value, status = nil, stateCodes[state]
		case e.Questionable && e.Substituted:
			status = uncertainSubstituted
		case e.Questionable:
			status = uncertain
		case e.Substituted:
			status = goodEdited
		}
		// PI's grid can put a time just before the millisecond that was meant. Of the events in one millisecond, the last stays.
		next := datapoint(point, e.Time.Add(16*time.Microsecond).UnixMilli(), value, status)
		if n := len(records); n > 0 && records[n-1].at.Equal(next.at) {
			if e.Time.Equal(events[i-1].Time) {
				next = next.over(records[n-1])
			}
			records = records[:n-1]
		}
		records = append(records, next)
	}
	return records
}

func datapoint(point pi.Point, millisecond int64, value any, status uint32) record {
	return record{at: time.UnixMilli(millisecond).UTC(), content: fmt.Sprintf("%v (status %#x)", asStored(point, value), status)}
}
