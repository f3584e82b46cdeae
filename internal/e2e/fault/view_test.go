package fault

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// outlet is a destination that recorded views publish to, one for each task and under its name.
type outlet interface {
	// aim names a view's table or topic.
	aim(*api.View)
}

func viewOf(point pi.Point) string {
	name, _, _ := strings.Cut(point.Name, ".")
	return name
}

func (t task) view(r *round) api.View {
	pattern, spec := t.pattern(r.destination.Endpoint().Name), t.spec(r.shrink)
	view := api.View{
		Name: t.name, Form: api.RecordedView, Source: pattern.Source, Destination: pattern.Destination, Queries: pattern.Queries,
		HistoryStart: &spec.HistoryStart, PollInterval: spec.PollInterval, VerifyValuesPerSecond: spec.VerifyValuesPerSecond, MaxDeletes: spec.MaxDeletes,
	}
	r.outlet.aim(&view)
	return view
}

// statesOf gives each view as the task that reads its tags.
func statesOf(status api.Status) []api.TaskState {
	states := status.Tasks
	for _, view := range status.Views {
		states = append(states, view.Inputs)
	}
	return states
}

// startViews is startTasks for views. They must first make their tables, so until then it is their reads that are held.
func (r *round) startViews() {
	r.awaitTasks("the runtime to start", func(api.TaskState) bool { return true })
	var batch sync.WaitGroup
	defer batch.Wait()
	d := r.dice.split()
	batch.Go(func() { r.inject(r.t.Context(), r.batchFault(), d) })
	r.await("the trap for a batch", r.sourceLink.armed)

	shut, open := context.WithCancel(r.t.Context())
	defer open()
	remove := r.sourceLink.set(&trap{matches: readsValues, lasts: time.Hour, answer: func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		<-shut.Done()
		server.ServeHTTP(w, req)
	}})
	for _, task := range tasks {
		_, err := r.runtime.Views().Put(r.t.Context(), "", api.Write[api.View]{Spec: task.view(r)})
		plant.Must(r.t, err)
	}
	r.awaitTasks("the views to find their tags", func(task api.TaskState) bool { return task.Tags > 0 })
	held, release := r.route.hold()
	defer release()
	remove()
	open()
	r.killHeld(held)
}

// row is what the test reads of a recorded view's row.
type row struct {
	Name        string   `json:"name" parquet:"name"`
	TimeNS      int64    `json:"time_ns" parquet:"time_ns"`
	Value       *float64 `json:"value" parquet:"value"`
	Text        *string  `json:"text" parquet:"text"`
	Quality     string   `json:"quality" parquet:"quality"`
	Substituted bool     `json:"substituted" parquet:"substituted"`
}

// recordsOf picks a point's rows. A digital state goes by its name, and a system state must have no number.
func recordsOf(point pi.Point, rows []row) (all []record) {
	for _, r := range rows {
		if r.Name != point.Name {
			continue
		}
		var number any
		if r.Value != nil && (point.DigitalSetName == "" || r.Quality == "bad") {
			number = asStored(point, *r.Value)
		}
		content := fmt.Sprintf("%v %q (%s, substituted %t)", number, api.Or(r.Text, ""), r.Quality, r.Substituted)
		all = append(all, record{at: time.Unix(0, r.TimeNS).UTC(), content: content})
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.content, b.content)) })
	return all
}

// rowPerEvent is the expect of every outlet.
type rowPerEvent struct{}

func (rowPerEvent) expect(point pi.Point, events []pi.Event) []record {
	rows := make([]row, len(events))
	for i, e := range events {
		r := row{Name: point.Name, TimeNS: e.Time.UnixNano(), Quality: "good", Substituted: e.Substituted}
		if e.Questionable {
			r.Quality = "questionable"
		}
		switch value := e.Value.(type) {
		case pi.SystemState:
			r.Text, r.Quality = new(string(value)), "bad"
		case string:
			r.Text = &value
		case int:
			r.Value = new(float64(value))
		case float64:
			r.Value = &value
		}
		rows[i] = r
	}
	return recordsOf(point, rows)
}
