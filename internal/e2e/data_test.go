package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const plantValues, plantSystemStates = 553_044, 1_692 + 1_253

func shared(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(testenv.Shared(t, "data", name))
	plant.Must(t, err)
	if strings.HasSuffix(name, ".gz") {
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		plant.Must(t, err)
		content, err = io.ReadAll(unzipped)
		plant.Must(t, err)
	}
	return content
}

func TestCampusPoints(t *testing.T) {
	t.Parallel()
	points := shared(t, "campus-points.json")
	var file struct{ Items []struct{ Name string } }
	plant.Must(t, json.Unmarshal(points, &file))
	want := map[string]string{}
	for _, point := range file.Items {
		want[point.Name] = "pi:" + point.Name
	}
	s := newSite(t)
	plant.Must(t, s.PI.LoadPoints(bytes.NewReader(points)))
	s.config.Task = nil

	plant.Contains(t, s.terraform("plan", "-out=reviewed"), "missing = 1000", file.Items[0].Name, file.Items[999].Name)
	shown := s.shown("reviewed")
	plant.Equal(t, "counts", shown.Counts, api.Counts{Total: 1000, Missing: 1000})
	plant.Equal(t, "tags to create", shown.Changes.Create, want)
	plant.Equal(t, "writes by the plan", s.CDF.Stats().Writes, 0)

	s.terraform("apply", "reviewed")
	s.WantKeys(slices.Sorted(maps.Values(want))...)
	s.plansNothing()
}

// brewery returns a site whose source holds the plant's values, and the file that they came from.
func brewery(t *testing.T) (*site, []byte) {
	t.Parallel()
	points, values := shared(t, "plant-points.json"), shared(t, "plant-values.csv.gz")
	s := newSite(t)
	plant.Must(t, s.PI.LoadPoints(bytes.NewReader(points)))
	plant.Must(t, s.PI.LoadValues(bytes.NewReader(values)))
	s.config.Task.HistoryStart, s.config.Task.PollInterval = "2017-03-17T07:00:00Z", nil
	return s, values
}

func TestPlantValues(t *testing.T) {
	s, file := brewery(t)
	s.apply()
	state := plant.AwaitTask(t, s.Client(), api.TaskFollowing)
	plant.Equal(t, "progress", state.Progress, api.Progress{Tags: 78, Copied: plantValues})
	plant.Equal(t, "values sent", s.CDF.Stats().DatapointsWritten, plantValues)
	s.equalsFile(file)
}

func TestPlantValuesAcrossAKill(t *testing.T) {
	s, file := brewery(t)
	var (
		turn sync.Mutex
		held atomic.Bool
	)
	// Once a share has arrived, one more insert lands but gets no reply, and the rest get nowhere.
	admit := func(w http.ResponseWriter, r *http.Request) bool {
		turn.Lock()
		defer turn.Unlock()
		if s.CDF.Stats().DatapointsStored < plantValues/3 {
			s.CDF.ServeHTTP(w, r)
			return true
		}
		if !held.Load() {
			s.CDF.ServeHTTP(httptest.NewRecorder(), r)
			held.Store(true)
		}
		return false
	}
	s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/timeseries/data") {
			s.CDF.ServeHTTP(w, r)
		} else if !admit(w, r) {
			plant.Stall(w, r)
		}
	})
	s.apply()
	recorded := plant.AwaitStatus(t, s.Client(), "an insert to be held", func(status api.Status) bool {
		return held.Load() && status.Tasks[0].Copied > 0
	}).Tasks[0].Copied
	s.kill()
	landed := s.CDF.Stats().DatapointsStored
	if landed <= recorded || landed >= plantValues {
		t.Fatalf("killed with %d values recorded and %d landed, which is not part-way", recorded, landed)
	}

	s.CDF.ExpireTokens() // an insert that the killed process had sent may still be on its way
	s.Destination.Restore()
	s.plansNothing()
	plant.AwaitTask(t, s.Client(), api.TaskFollowing)
	if again := s.CDF.Stats().DatapointsWritten - plantValues; again > landed-recorded {
		t.Errorf("%d values were sent twice, but only %d had landed unrecorded", again, landed-recorded)
	}
	s.equalsFile(file)
}

// equalsFile reads every value back through CDF's API. The file is sorted by tag and time.
func (s *site) equalsFile(file []byte) {
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	plant.Must(s.t, err)
	byTag := map[string][][]string{}
	for _, row := range rows[1:] {
		byTag[row[0]] = append(byTag[row[0]], row)
	}
	series, equal, bad := s.Series(), 0, 0
	for tag, want := range byTag {
		var states map[string]string
		if text := series["pi:"+tag].Metadata["digitalstates"]; text != "" {
			plant.Must(s.t, json.Unmarshal([]byte(text), &states))
		}
		got := s.Datapoints("pi:" + tag)
		if len(got) != len(want) {
			s.t.Fatalf("%s has %d values, want %d", tag, len(got), len(want))
		}
		for i, row := range want {
			at, err := time.Parse(time.RFC3339, row[1])
			if err != nil || got[i].Timestamp != at.UnixMilli() || !holds(got[i], row[2], states) {
				s.t.Fatalf("read back %+v, want %q", got[i], row)
			}
			if equal++; got[i].Status.Code != 0 {
				bad++
			}
		}
	}
	plant.Equal(s.t, "series, equal values and Bad ones", []int{len(series), equal, bad}, []int{78, plantValues, plantSystemStates})
}

// isBad reads the severity of an OPC UA status code.
func isBad(status uint32) bool { return status>>30 == 0b10 }

func holds(d plant.Datapoint, text string, states map[string]string) bool {
	if text == "Bad Input" || text == "Calc Failed" {
		return isBad(d.Status.Code) && d.Value == nil
	}
	number, numeric := d.Value.(float64)
	switch {
	case d.Status.Code != 0:
		return false
	case !numeric:
		return d.Value == text
	case states != nil:
		return states[strconv.FormatFloat(number, 'f', -1, 64)] == text
	default:
		// The points are Float32, so PI itself keeps no more of the file's digits.
		want, err := strconv.ParseFloat(text, 32)
		return err == nil && float32(number) == float32(want)
	}
}
