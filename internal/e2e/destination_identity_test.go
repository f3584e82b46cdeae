package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestAPatternNeverFeedsOnItsOwnOutput(t *testing.T) {
	t.Parallel()
	archive := plant.NewArchive(t)
	plant.Must(t, archive.PI.AddPoint(pi.Point{Name: "flow"}))
	plant.Must(t, archive.PI.Insert("flow", pi.Event{Time: time.Now().Add(-time.Hour), Value: 7.0}))
	l := newLink(t, kind{open: func(*link) plant.Target { return archive }})
	l.pattern.Source = l.pattern.Destination
	wantConflict(t, l.Plan(l.pattern), "flow", "its own copy")

	l.pattern.Mapping.Key = new("copy.[tag.name]")
	l.Apply(l.pattern)
	l.PutTask(plant.Task())
	awaitNumbers(t, archive, "copy.flow", 7)
	l.wantSettled(1)

	l.useFreshRuntime()
	plant.Equal(t, "counts in a fresh runtime", l.Apply(l.pattern).Counts, api.Counts{Total: 1, Found: 1})
	l.wantSettled(1)
	plant.Equal(t, "points", archive.Keys(), []string{"copy.flow", "flow"})
}

// addPlant connects a further plant, whose tag "flow" has the plant's number as its value. It returns the pattern for it.
func (l *link) addPlant(number int) api.Pattern {
	name := fmt.Sprintf("PLANT%02d", number)
	p := plant.NewWith(l.t, pi.Config{Archive: name}, cdf.Config{}, "flow")
	p.Record("flow", time.Hour, float64(number))
	endpoint, pattern := p.SourceEndpoint(), l.pattern
	endpoint.Name, endpoint.PI.DataArchive, pattern.Name, pattern.Source = name, name, name, name
	l.PutEndpoint(endpoint)
	return pattern
}

func TestTwelvePlantsMergeUnderTheirServersNames(t *testing.T) {
	forEach(t, []kind{toPI, toCDS, toStage, toCDF, toNodes}, func(t *testing.T, to kind) {
		l := newLink(t, to)
		l.pattern.Mapping.Key = new("[tag.servername].[tag.name]")
		var keys []string
		for n := range 12 {
			l.pattern = l.addPlant(n)
			l.Apply(l.pattern)
			l.wantSettled(1)
			l.PutTask(api.Task{Name: l.pattern.Name, Pattern: l.pattern.Name, HistoryStart: "*-1d"})
			keys = append(keys, l.pattern.Name+".flow")
		}
		plant.Equal(t, "destination tags", l.target.Keys(), keys)
		for n, key := range keys {
			awaitNumbers(t, l.target, key, float64(n))
		}
	})
}

// CDS is left out, as its default key has the server's name.
func TestTwelvePlantsConflictUnderTheDefaultKey(t *testing.T) {
	forEach(t, []kind{toPI, toStage, toCDF, toNodes}, func(t *testing.T, to kind) {
		l := newLink(t, to)
		l.Apply(l.addPlant(0))
		for n := 1; n < 12; n++ {
			// A stage's file belongs to one runtime.
			if n == 6 && to.name != toStage.name {
				l.useFreshRuntime()
			}
			plan := l.Apply(l.addPlant(n))
			wantConflict(t, plan, "flow", "mapping.key")
			plant.Equal(t, "changes pending", plan.Changes.Pending(), false)
		}
		plant.Equal(t, "destination tags", l.target.Keys(), []string{to.key(1, "flow")})
	})
}

func TestARenameKeepsTheHistory(t *testing.T) {
	forEach(t, []kind{toPI, toPI2018, toCDF, toStage}, func(t *testing.T, to kind) {
		l := newLink(t, to, "flow")
		l.source.Record("flow", time.Hour, 1, 2)
		l.Apply(l.pattern)
		l.PutTask(plant.Task())
		awaitNumbers(t, l.target, to.key(1, "flow"), 1, 2)
		// Without it at the source, the first value can only have been kept.
		plant.Must(t, l.source.PI.Remove("flow", l.source.PI.Events("flow")[0]))

		l.pattern.Mapping.Key, l.pattern.OnKeyChange = new("north.[tag.name]"), new(api.RenameKeys)
		l.Apply(l.pattern)
		l.wantSettled(1)
		plant.Equal(t, "destination tags", l.target.Keys(), []string{"north.flow"})
		l.source.Record("flow", time.Minute, 3)
		awaitNumbers(t, l.target, "north.flow", 1, 2, 3)
	})
}

func TestTheAgentsStreamsAreAdopted(t *testing.T) {
	t.Parallel()
	l := newLink(t, toCDS, "flow")
	l.source.Record("flow", time.Hour, 1, 2, 3)
	const key = "PI_PISRV01_1"
	first := l.source.PI.Events("flow")[0].Time
	l.target.(*plant.Namespace).AddAgentStream(key, "flow", map[time.Time]float64{first.Add(-48 * time.Hour): 9, first: 1})
	l.wantAdopted(key)
}

func TestTheExtractorsSeriesAreAdopted(t *testing.T) {
	t.Parallel()
	l := newLink(t, toCDF, "flow")
	l.source.Record("flow", time.Hour, 1, 2, 3)
	const key = "pi:flow"
	first := l.source.PI.Events("flow")[0].Time
	l.source.CreateSeries(plant.Series{ExternalID: key, Name: "flow", Metadata: map[string]string{"pointsource": "Lab"}})
	l.source.WriteValue(key, first.Add(-48*time.Hour).UnixMilli(), 9)
	l.source.WriteValue(key, first.UnixMilli(), 1)
	l.wantAdopted(key)
	plant.Equal(t, "the extractor's metadata", l.source.Series()[key].Metadata["pointsource"], "Lab")
}

// wantAdopted takes a tag to which another program has copied an old 9, and the first of the source's 1, 2 and 3.
func (l *link) wantAdopted(key string) {
	l.t.Helper()
	plant.Equal(l.t, "tags to adopt", l.Apply(l.pattern).Changes.Adopt, map[string]string{"flow": key})
	l.wantSettled(1)
	l.PutTask(plant.Task())
	awaitNumbers(l.t, l.target, key, 9, 1, 2, 3)
	plant.Equal(l.t, "destination tags", l.target.Keys(), []string{key})
}
