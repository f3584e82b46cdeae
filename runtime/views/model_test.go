package views

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

var seeds = flag.Uint64("model.seeds", 1, "how many random histories the model test tries on each kind of view")

const (
	modelStart = series.Time(1_700_000_040 * time.Second)
	// modelStep is the least time between two of the model's events.
	modelStep = 10 * time.Second
)

var errKilled = errors.New("killed")

// TestModel takes each kind of view through random new, late, edited and deleted values, and kills it in
// the middle of its writes. What a reader has in the end must be what a fresh view of the same values gives.
func TestModel(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(*api.View){
		"recorded":     func(v *api.View) { v.Form = api.RecordedView },
		"latest":       func(v *api.View) { v.Form = api.LatestView },
		"interpolated": func(v *api.View) { v.Form, v.Interval = api.AssetView, new("20s") },
		"summarised": func(v *api.View) {
			v.Form, v.Interval, v.Summaries = api.AssetView, new("1m"), []string{api.Interpolated, api.Average, api.Minimum, api.EventCount}
		},
		"event": func(v *api.View) {
			v.Form, v.Summaries = api.EventView, []string{api.Interpolated, api.Total, api.Maximum, api.EventCount}
		},
		"scheduled": func(v *api.View) { v.Form, v.Interval = api.ScheduledView, new("20s") },
		"any key":   func(v *api.View) { v.Form = api.TriggeredView },
		"all keys":  func(v *api.View) { v.Form, v.Trigger = api.TriggeredView, new(api.AllKeys) },
	}
	for i, name := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, err := store.Open(t.Context(), store.SQLite, filepath.Join(t.TempDir(), "store.db"))
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			// A seed also picks the settings, so the kinds start from different ones.
			for seed := uint64(i); seed < uint64(i)+*seeds; seed++ {
				t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
					p := newModelPlant(seed, kinds[name])
					view := p.open(t, db, "suffers")
					for range 40 {
						p.step(view)
					}
					p.now = p.now.Add(10 * modelStep)
					view.settle()

					fresh := p.open(t, db, "fresh")
					for tag, events := range p.history {
						for at := range events {
							fresh.copy(tag, at)
						}
					}
					fresh.settle()
					for _, rows := range []map[modelKey]string{fresh.rows, view.rows} {
						maps.DeleteFunc(rows, func(k modelKey, _ string) bool { return k.Time < p.start })
					}
					if diff := cmp.Diff(fresh.rows, view.rows); diff != "" {
						t.Errorf("rows (-fresh +corrected):\n%s", diff)
					}
				})
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// modelPlant is one element with its tags' history and its event frames.
type modelPlant struct {
	dice    *rand.Rand
	spec    api.View
	element tags.Match
	frames  []series.Range
	history map[series.TagID]map[series.Time][]series.Value
	// start is how far a rolling window has moved.
	now, start series.Time
}

func newModelPlant(seed uint64, edit func(*api.View)) *modelPlant {
	p := &modelPlant{dice: rand.New(rand.NewPCG(seed, 0)), now: modelStart, history: map[series.TagID]map[series.Time][]series.Value{"a": {}, "b": {}}}
	a := tags.Input{ID: "A", Name: "A", Tag: "a", TagName: "a", Type: series.Float64}
	b := tags.Input{ID: "B", Name: "B", Tag: "b", TagName: "b", Type: series.Float64, Step: true}
	a.Conversion = tags.Conversion{Factor: 2, Offset: -1}
	product := tags.Input{ID: "P", Name: "P", Type: series.Float64, Formula: "A=A;B=B;[A * B]", Operands: []tags.Input{a, b}}
	p.element = tags.Match{ID: "E", Name: "E", Inputs: []tags.Input{a, b, product}[:2+seed%3/2]}
	p.spec = api.View{Name: strconv.FormatUint(seed, 10), Table: new("rows"), Shape: &api.Shape{}}
	for _, in := range p.element.Inputs {
		p.spec.Shape.Attributes = append(p.spec.Shape.Attributes, api.ShapeAttribute{Name: in.Name, Key: new(true)})
	}
	// A triggered view takes no message back.
	if edit(&p.spec); seed%2 == 1 && !p.spec.Is(api.TriggeredView) {
		p.spec.Table, p.spec.Topic = nil, new("rows")
	}
	if seed%5 >= 3 && !p.spec.Is(api.LatestView, api.EventView) {
		p.spec.HistoryStart, p.spec.Rolling = new("*-1h"), new(api.KeepRows)
	}
	// A topic hears nothing of a current value that a filter holds back.
	if column := "A"; seed%4 >= 2 && (p.spec.Topic == nil || !p.spec.Is(api.LatestView)) {
		if narrow(p.spec) {
			column = "value"
		}
		p.spec.Filters = []api.RowFilter{{Column: column, Operator: ">", Value: "1"}}
	}
	return p
}

// someTime is mostly among the newest, where a kill leaves rows that are not on record.
func (p *modelPlant) someTime() series.Time {
	return max(p.start, p.now.Add(-modelStep*time.Duration(p.dice.IntN([]int{2, 4, 30}[p.dice.IntN(3)]))))
}

func (p *modelPlant) step(view *modelView) {
	p.now = p.now.Add(modelStep * time.Duration(p.dice.IntN(3)))
	for range p.dice.IntN(4) {
		tag, at := []series.TagID{"a", "b"}[p.dice.IntN(2)], p.someTime()
		p.history[tag][at] = nil
		for range []int{0, 0, 1, 1, 1, 2}[p.dice.IntN(6)] {
			v := series.Value{Time: at, Number: float64(p.dice.IntN(4))}
			if p.dice.IntN(8) == 0 {
				v = series.Value{Time: at, Kind: series.SystemState, Text: "Bad Input", Quality: series.Bad}
			}
			p.history[tag][at] = append(p.history[tag][at], v)
		}
		// PI promises no order within an instant, so another order is no edit.
		slices.SortFunc(p.history[tag][at], func(a, b series.Value) int { return strings.Compare(a.Content(), b.Content()) })
		view.copy(tag, at)
	}
	if p.spec.Is(api.EventView) && p.dice.IntN(3) == 0 {
		frame := series.Range{From: p.someTime(), To: []series.Time{p.now, series.MaxTime}[p.dice.IntN(2)]}
		if i := p.dice.IntN(len(p.frames) + 1); i < len(p.frames) {
			p.frames[i] = frame
		} else {
			p.frames = append(p.frames, frame)
		}
		view.match()
	}
	switch p.dice.IntN(5) {
	case 0:
	case 1:
		view.restart()
	default:
		view.dying = p.dice.IntN(2) == 0
		view.turn()
	}
	if p.spec.Rolling != nil && p.dice.IntN(8) == 0 {
		view.settle()
		p.start = p.now.Add(-20 * modelStep)
		must(view.t, view.run.roll(view.t.Context(), p.start))
	}
}

// modelView is a view with no value loop, and the reader of its table or topic.
type modelView struct {
	connector.Publisher
	outlet
	t     *testing.T
	plant *modelPlant
	view  *View
	run   *run
	// dying kills the view once its next write has landed.
	dying bool
	rows  map[modelKey]string
	ids   map[string]bool
}

type modelKey struct {
	Match string
	Time  series.Time
	Seq   int
}

// modelSource tells the time at which the view was made.
type modelSource struct{ connector.Source }

func (modelSource) Connect(context.Context) (series.Archive, error) {
	return series.Archive{Now: modelStart}, nil
}

func (modelSource) Capacity() connector.Capacity {
	return connector.Capacity{Points: 1, Values: 1, Requests: 1}
}

func (p *modelPlant) open(t *testing.T, db *store.Store, name string) *modelView {
	t.Helper()
	all, spec := store.Resources[api.View, struct{}]{Store: db}, p.spec
	spec.Name += name
	id, err := all.Reserve(t.Context(), spec.Name)
	must(t, err)
	must(t, all.Save(t.Context(), store.Resource[api.View, struct{}]{ID: id, Spec: spec}))
	layout, err := NewLayout(spec, nil)
	must(t, err)
	v := &modelView{t: t, plant: p, rows: map[modelKey]string{}, ids: map[string]bool{}}
	v.view = &View{
		ID: id, Spec: spec, Layout: layout, Window: series.Range{From: modelStart, To: series.MaxTime}, Source: modelSource{}, Outlet: v, Store: db,
		Route: func(sink connector.Sink) *values.Route { return values.NewRoute(modelSource{}, sink) },
	}
	v.restart()
	return v
}

// restart starts a run from what the store has.
func (v *modelView) restart() {
	ctx := v.t.Context()
	lease, err := v.view.Store.StartUnit(ctx, store.Unit{Kind: api.KindView, ID: v.view.ID})
	must(v.t, err)
	r := v.view.newRun(Shift{Lease: lease})
	// The fresh view then works out each match in a batch of its own, and each frame from tracks of its own.
	if strings.HasSuffix(v.view.Spec.Name, "fresh") {
		r.draftFor = 0
	}
	if r.outlet = outlet(v); v.view.Spec.Topic != nil {
		r.outlet = topic{v, "rows", "model", 1}
	}
	must(v.t, r.load(ctx))
	// A view that starts when it is made then starts before all events, however slowly the test runs.
	r.skew -= day
	r.kind, r.relay = newKind(r.Spec, r.Layout, r.reader(ctx)), &relay{}
	v.run, v.dying = r, false
	if len(r.active) == 0 {
		r.adopt(v.survey())
		must(v.t, r.save(ctx))
	}
	_, err = r.openInputs(ctx)
	must(v.t, err)
	for _, in := range r.inputs {
		in.standing = standing{owedFrom: series.MaxTime, stoppedAt: series.MaxTime}
	}
	v.match()
}

func (v *modelView) survey() survey {
	e := v.plant.element
	s := survey{selected: []tags.Match{e}, subjects: subjectsOf(v.view.Spec, []tags.Match{e})}
	for i, span := range v.plant.frames {
		s.subjects = append(s.subjects, subject{Match: tags.Match{ID: strconv.Itoa(i), Inputs: e.Inputs}, Frame: &span})
	}
	return s
}

func (v *modelView) match() {
	v.run.adopt(v.survey())
	v.run.link()
}

// copy does what the value loop would for one instant.
func (v *modelView) copy(tag series.TagID, at series.Time) {
	events, write := v.plant.history[tag][at], v.run.replica.Write
	if events == nil {
		events, write = []series.Value{{Time: at}}, v.run.replica.Withdraw
	}
	_, err := write(v.t.Context(), []connector.Item{{Target: connector.Target{ID: string(tag)}, Events: series.ColumnOf(events...)}})
	must(v.t, err)
}

func (v *modelView) turn() (busy bool) {
	v.run.relay.news.covered = v.plant.now.Add(values.Settling)
	busy, err := v.run.round(v.t.Context(), false)
	if errors.Is(err, errKilled) {
		v.restart()
		return true
	}
	must(v.t, err)
	return busy
}

func (v *modelView) settle() {
	v.dying = false
	for busy := true; busy; {
		busy = v.turn()
	}
}

func (v *modelView) fate() error {
	if v.dying {
		return errKilled
	}
	return nil
}

func (*modelView) Scope() string { return "model" }

func (*modelView) show(context.Context, bool) (bool, error) { return false, nil }

func (*modelView) reader() connector.TableReader { return nil }

func (v *modelView) write(_ context.Context, sheets []*sheet) error {
	for _, s := range sheets {
		maps.DeleteFunc(v.rows, func(k modelKey, _ string) bool {
			return k.Match == s.match.ID && (s.replaces.Holds(k.Time) || slices.Contains(s.rows.Times, k.Time))
		})
		for i, seq := 0, 0; i < s.rows.Len(); i++ {
			seq = s.rows.Seq(i, seq)
			var cells []string
			for c, cell := range s.rows.Row(i, nil) {
				cells = append(cells, cellText(s.layout.Fields[c].Type, cell))
			}
			v.rows[modelKey{s.match.ID, s.rows.Times[i], seq}] = fmt.Sprintf("%q", cells)
		}
	}
	return v.fate()
}

// Send reads messages as the guide says to, and fails on a change that is not marked as a correction.
func (v *modelView) Send(_ context.Context, _ string, messages []connector.Message) error {
	for _, message := range messages {
		var m struct {
			Time       time.Time
			Seq        int
			Correction bool
			Row        json.RawMessage
		}
		if must(v.t, json.Unmarshal(message.Value, &m)); v.ids[string(message.ID)] {
			continue
		}
		key, row := modelKey{message.Key, series.TimeOf(m.Time), m.Seq}, string(m.Row)
		if v.ids[string(message.ID)] = true; v.view.Spec.Is(api.LatestView) {
			key.Time = 0
			if row != "null" {
				row = m.Time.String() + row
			}
		} else if was, has := v.rows[key]; has && was != row && !m.Correction {
			v.t.Errorf("%s takes the place of %s, and is no correction", message.Value, was)
		}
		if v.rows[key] = row; row == "null" {
			delete(v.rows, key)
		}
	}
	return v.fate()
}

func TestFramesInARowShareTheirReadsUntilTheBatchHasTakenLong(t *testing.T) {
	t.Parallel()
	db, err := store.Open(t.Context(), store.SQLite, filepath.Join(t.TempDir(), "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	const frames = 5
	p := newModelPlant(0, func(v *api.View) { v.Form = api.EventView })
	for range frames {
		p.frames, p.now = append(p.frames, series.Range{From: p.now, To: p.now.Add(modelStep)}), p.now.Add(modelStep)
	}
	view := p.open(t, db, "")
	for tag := range p.history {
		for _, frame := range p.frames {
			p.history[tag][frame.From] = []series.Value{{Time: frame.From, Number: 1}}
			view.copy(tag, frame.From)
		}
	}
	r, opened := view.run, 0
	r.kind = newKind(r.Spec, r.Layout, func(tag series.TagID, span series.Range, reach reach) *track {
		opened++
		return r.reader(t.Context())(tag, span, reach)
	})
	for _, c := range []struct {
		draftFor time.Duration
		sheets   int
	}{{0, 1}, {time.Hour, frames - 1}} {
		r.draftFor, opened = c.draftFor, 0
		sheets, err := r.draft(t.Context(), horizon{p.now, p.now})
		if must(t, err); len(sheets) != c.sheets || opened != len(p.history) {
			t.Errorf("in %v: %d sheets from %d tracks, want %d from one for each tag", c.draftFor, len(sheets), opened, c.sheets)
		}
	}
}
