package fault

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// archive is a second PI System as a destination.
type archive struct {
	*plant.Archive
	round *round

	// up is locked for a restart, during which the test cannot read either.
	up sync.RWMutex
	// stops are the times of the archive's own Shutdown events.
	stops []time.Time
}

func newPI(r *round) destination { return &archive{Archive: plant.NewArchive(r.t), round: r} }

func removes(r *http.Request) bool { return r.URL.Query().Get("updateOption") == "Remove" }

func stores(r *http.Request) bool { return r.URL.Query().Has("updateOption") && !removes(r) }

func (a *archive) intercept(r *round) route {
	// As on adopted points, and on all that 2018 SP1 makes.
	for _, tag := range r.tags {
		plant.Must(r.t, a.PI.EditPoint(tag.Name, func(p *pi.Point) { p.NoShutdown, p.Compressing = false, tag.Compressing }))
	}
	w := newWeb(r, a.Host, stores, removes)
	reads := func(r *http.Request) bool { return r.Method == http.MethodGet && readsValues(r) }
	w.own = []fault{
		{"destination: restart", rare, a.restart},
		{"destination: write dropped, then applied late", common, w.applyLate},
		{"destination: values refused in a 207", common, w.refuseSome},
		{"destination: WebException in a 200", common, w.spoil(reads, webException)},
		{"destination: value with Errors in a 200", common, w.spoil(reads, valueError)},
	}
	return w
}

func (a *archive) restart(ctx context.Context, d dice) error {
	a.up.Lock()
	defer a.up.Unlock()
	before := time.Now()
	a.PI.Restart(d.between(time.Second, 2*time.Second))
	after := time.Now()
	return until(ctx, func() bool {
		for _, e := range a.PI.Events(a.round.tags[0].Name) {
			if e.Value == pi.SystemState("Shutdown") && e.Time.After(before.Add(-time.Millisecond)) && e.Time.Before(after.Add(time.Millisecond)) {
				a.stops = append(a.stops, e.Time)
				return true
			}
		}
		return false
	})
}

// applyLate is a gateway that gives up on an insert, and a server that carries it out after the runtime has repeated it.
func (w *web) applyLate(ctx context.Context, d dice) error {
	landings := make(chan func(), 1)
	inserts := func(r *http.Request) bool { return r.URL.Query().Get("updateOption") == "InsertNoCompression" }
	err := w.spring(ctx, &trap{matches: inserts, answer: func(reply http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body) // the server refuses a body that was cut
		late := r.Clone(ctx)
		late.Body = io.NopCloser(bytes.NewReader(body))
		landings <- func() { ask(server, late) }
		refuse(http.StatusGatewayTimeout)(reply, r, server)
	}})
	if err == nil && pause(ctx, d.between(time.Second, 4*time.Second)) {
		(<-landings)()
	}
	return ctx.Err()
}

// refuseSome stores some of a write's values, and answers that the archive was too busy for the others.
func (w *web) refuseSome(ctx context.Context, d dice) (err error) {
	var hit atomic.Bool
	for err == nil && !hit.Load() {
		own := d.split()
		err = w.spring(ctx, &trap{matches: w.writes, answer: func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			var streams []object
			if json.NewDecoder(r.Body).Decode(&streams) != nil {
				panic(http.ErrAbortHandler)
			}
			var verdicts []object
			for _, stream := range streams {
				var statuses []object
				stream["Items"] = slices.DeleteFunc(items(stream), func(any) bool {
					refused := own.oneIn(2)
					if statuses = append(statuses, object{"Substatus": http.StatusNoContent}); refused {
						statuses[len(statuses)-1] = object{"Substatus": http.StatusServiceUnavailable, "Message": "The archive is busy."}
						hit.Store(true)
					}
					return refused
				})
				verdicts = append(verdicts, object{"Items": statuses})
			}
			rest, _ := json.Marshal(streams) // what was decoded can be encoded
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(string(rest))), int64(len(rest))
			reply := ask(server, r)
			if reply.Code != http.StatusNoContent {
				// The server's own verdicts do not fit the request that was sent.
				hit.Store(false)
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusMultiStatus)
			_ = json.NewEncoder(w).Encode(object{"Items": verdicts}) // the sender may have gone
		}})
	}
	return err
}

// read leaves out the archive's own events, all of which must still be there.
func (a *archive) read(point pi.Point) []record {
	a.up.RLock()
	defer a.up.RUnlock()
	all := a.Events(point.Name)
	count := len(all)
	copied := slices.DeleteFunc(all, func(e pi.Event) bool {
		return e.Value == pi.SystemState("Pt Created") || (e.Value == pi.SystemState("Shutdown") && slices.ContainsFunc(a.stops, e.Time.Equal))
	})
	plant.Equal(a.round.t, "the archive's own events on "+point.Name, count-len(copied), 1+len(a.stops))
	return records(point, unsubstituted(copied))
}

// expect keeps all the events at one instant.
func (*archive) expect(point pi.Point, events []pi.Event) []record {
	return records(point, unsubstituted(slices.DeleteFunc(events, func(e pi.Event) bool { return dropped(point, e) })))
}

// dropped allows for a server that cannot be given a system state for a String point.
func dropped(point pi.Point, e pi.Event) bool {
	_, system := e.Value.(pi.SystemState)
	return system && point.PointType == "String"
}

// unsubstituted clears the flag that each archive sets by itself.
func unsubstituted(events []pi.Event) []pi.Event {
	for i := range events {
		events[i].Substituted = false
	}
	return events
}
