package fault

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// project is the plant's CDF project as a destination.
type project struct {
	t     *testing.T
	plant *plant.Plant
	// tokens keeps the test's own token alive while it reads.
	tokens sync.Mutex
}

func newCDF(t *testing.T, p *plant.Plant) destination { return &project{t: t, plant: p} }

func (p *project) host() *plant.Host      { return p.plant.Destination }
func (p *project) endpoint() api.Endpoint { return p.plant.DestinationEndpoint() }

func (*project) writes(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/timeseries/data")
}

func (*project) withdraws(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/timeseries/data/delete")
}

func (p *project) faults() []fault {
	return []fault{{"destination: tokens revoked", common, alone(new(sync.Mutex), p.revokeTokens)}}
}

func (p *project) revokeTokens(ctx context.Context, _ dice) error {
	refusals := p.plant.CDF.Stats().Unauthorized
	// A runtime that has just started has no token to lose. Revoking every new one
	// at once would be a refused login, though, which stops the endpoint on purpose.
	for ctx.Err() == nil {
		p.tokens.Lock()
		p.plant.CDF.ExpireTokens()
		p.tokens.Unlock()
		if pause(ctx, time.Second); p.plant.CDF.Stats().Unauthorized > refusals {
			return nil
		}
	}
	return ctx.Err()
}

func (p *project) read(point pi.Point) []record {
	p.tokens.Lock()
	defer p.tokens.Unlock()
	key := "pi:" + point.Name
	var states map[string]string
	if point.DigitalSetName != "" {
		plant.Must(p.t, json.Unmarshal([]byte(p.plant.Series()[key].Metadata["digitalstates"]), &states))
	}
	var records []record
	for _, d := range p.plant.Datapoints(key) {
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
	for _, e := range events {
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
			records = records[:n-1]
		}
		records = append(records, next)
	}
	return records
}

func datapoint(point pi.Point, millisecond int64, value any, status uint32) record {
	if number, is := value.(float64); is && point.PointType == "Float32" {
		value = float32(number)
	}
	return record{time.UnixMilli(millisecond).UTC(), fmt.Sprintf("%v (status %#x)", value, status)}
}
