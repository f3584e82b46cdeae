package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

var beyondClassicCDF = []kind{toPI, toPI2018, toCDS, toStage, toNodes}

// loadPoints gives the source a file's points, and returns them with their default keys by name.
func (l *link) loadPoints(to kind, name string) (map[string]string, []pi.Point) {
	points := shared(l.t, name)
	plant.Must(l.t, l.source.PI.LoadPoints(bytes.NewReader(points)))
	var file struct{ Items []pi.Point }
	plant.Must(l.t, json.Unmarshal(points, &file))
	keys := map[string]string{}
	for _, point := range file.Items {
		keys[point.Name] = to.key(int(point.ID), point.Name)
	}
	return keys, file.Items
}

func TestCampusPointsAtEachDestination(t *testing.T) {
	forEach(t, beyondClassicCDF, func(t *testing.T, to kind) {
		l := newLink(t, to)
		keys, points := l.loadPoints(to, "campus-points.json")
		// The file names its digital sets but not their states, and no set can be created without one.
		for _, point := range points {
			if point.PointType == "Digital" {
				plant.Must(t, l.source.PI.Insert(point.Name, pi.Event{Time: time.Now(), Value: "Off"}))
			}
		}
		plan := l.Apply(l.pattern)
		plant.Equal(t, "counts", plan.Counts, api.Counts{Total: 1000, Missing: 1000})
		plant.Equal(t, "tags to create", plan.Changes.Create, keys)
		plant.Equal(t, "destination tags", l.target.Keys(), slices.Sorted(maps.Values(keys)))
		l.wantSettled(1000)
	})
}

func isSystemState(text string) bool { return text == "Bad Input" || text == "Calc Failed" }

// plantSample returns the header, all the system states and every tenth of the other rows. All of them would take minutes under the race detector.
func plantSample(t *testing.T) (sample [][]string) {
	rows, err := csv.NewReader(bytes.NewReader(shared(t, "plant-values.csv.gz"))).ReadAll()
	plant.Must(t, err)
	for i, row := range rows {
		if i%10 == 0 || isSystemState(row[2]) {
			sample = append(sample, row)
		}
	}
	return sample
}

func TestPlantValuesAtEachDestination(t *testing.T) {
	sample := plantSample(t)
	var file bytes.Buffer
	plant.Must(t, csv.NewWriter(&file).WriteAll(sample))
	forEach(t, beyondClassicCDF, func(t *testing.T, to kind) {
		l := newLink(t, to)
		keys, points := l.loadPoints(to, "plant-points.json")
		plant.Must(t, l.source.PI.LoadValues(bytes.NewReader(file.Bytes())))
		_, nodes := l.target.(plant.Space)
		if nodes {
			l.pattern.Mapping.Properties = map[string]string{"sourceContext": "[tag.digitalstates]"}
		}
		l.Apply(l.pattern)
		l.wantSettled(len(keys))
		task := plant.Task()
		task.HistoryStart, task.PollInterval = "2017-03-17T07:00:00Z", nil
		l.PutTask(task)
		plant.AwaitTask(t, l.Client, api.TaskFollowing)

		want, numeric := map[string][]pi.Event{}, map[string]bool{}
		for _, point := range points {
			numeric[point.Name] = point.PointType == "Float32"
		}
		for _, row := range sample[1:] {
			want[row[0]] = append(want[row[0]], eventOf(t, row, numeric[row[0]], nodes))
		}
		for tag, key := range keys {
			got := slices.DeleteFunc(l.target.Events(key), func(e pi.Event) bool { return e.Value == pi.SystemState("Pt Created") })
			for i, e := range got {
				// The points are Float32, so PI itself keeps no more of the file's digits.
				if number, is := e.Value.(float64); is {
					got[i].Value = float32(number)
				}
			}
			if !slices.Equal(got, want[tag]) {
				plant.Equal(t, tag, got, want[tag])
			}
		}
		result, err := l.Verify(t.Context(), api.Selection{Task: task.Name}, func(float64) {})
		plant.Must(t, err)
		plant.Equal(t, "verification", result, api.Verification{Tags: len(keys), Comparison: api.Comparison{Equal: int64(len(sample) - 1)}})
	})
}

func eventOf(t *testing.T, row []string, numeric, unnamedStates bool) pi.Event {
	at, err := time.Parse(time.RFC3339, row[1])
	plant.Must(t, err)
	e := pi.Event{Time: at.UTC(), Value: row[2]}
	switch {
	case isSystemState(row[2]) && unnamedStates:
		e.Value = plant.Unnamed
	case isSystemState(row[2]):
		e.Value = pi.SystemState(row[2])
	case numeric:
		number, err := strconv.ParseFloat(row[2], 32)
		plant.Must(t, err)
		e.Value = float32(number)
	}
	return e
}
