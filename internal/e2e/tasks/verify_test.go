package tasks

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// damaged has three tags, of which the first two differ at the destination.
func damaged(t *testing.T) *site {
	const h = time.Hour
	s := newSite(t, "A", "B", "SOUND")
	s.task.LiveFeed = new(false)
	for _, tag := range []string{"A", "B", "SOUND"} {
		s.fill(tag, 5*h, 3*h, h)
	}
	s.follow()
	s.replace("A", s.ago(5*h), 9)
	s.insert("B", s.ago(4*h), 7.0)
	s.WriteValue("pi:B", s.ago(210*time.Minute).UnixMilli(), 99)
	s.replace("B", s.ago(3*h), 8)
	return s
}

func TestVerifySelectsTagsAndRanges(t *testing.T) {
	s := damaged(t)
	writes := s.CDF.Stats().Writes
	for _, test := range []struct {
		name, flags string
		code        int
		want        api.Comparison
	}{
		{"all that is copied", "", 2, api.Comparison{Equal: 7, Missing: 1, Different: 2, Extra: 1}},
		{"a name, in any case", "--tag sound", 0, api.Comparison{Equal: 3}},
		{"a name and a mask", "--tag A --tag S*", 2, api.Comparison{Equal: 5, Different: 1}},
		{"a PI time", "--start *-2h", 0, api.Comparison{Equal: 3}},
		{"both ends are included", "--tag B --start " + stamp(s.ago(4*time.Hour)) + " --end " + stamp(s.ago(3*time.Hour)), 2, api.Comparison{Missing: 1, Different: 1, Extra: 1}},
	} {
		plant.Equal(t, test.name, decoded[api.Verification](s, test.code, strings.Fields("verify feed "+test.flags)...).Comparison, test.want)
	}
	plant.Contains(t, s.tagsync(2, "verify", "feed"), "Compared 3 tags", "B 2 1 1 1 "+stamp(s.ago(4*time.Hour)))
	plant.Equal(t, "CSV", s.table(2, "verify", "feed", "--tag", "A"), [][]string{
		{"tag", "equal", "missing", "different", "extra", "first", "last", "error"},
		{"A", "2", "0", "1", "0", stamp(s.ago(5 * time.Hour)), stamp(s.ago(5 * time.Hour)), ""},
	})
	plant.Equal(t, "writes", s.CDF.Stats().Writes, writes)
}

func TestMistakenSelectionIsRefused(t *testing.T) {
	s := newSite(t, "A")
	s.follow()
	for _, command := range []string{"verify", "repair"} {
		for flags, says := range map[string]string{
			"--tag NOPE":              `--tag: task "feed" has no source tag that fits "NOPE"`,
			"--tag A[":                `"["`,
			"--start soon":            `"soon" is not a time`,
			"--start *-1h --end *-2h": "before the start",
			"--start *+1d":            "is in the future",
		} {
			plant.Contains(t, s.tagsync(1, strings.Fields(command+" feed "+flags)...), says)
		}
	}
}

func TestVerifyOfNoTagsIsNoProof(t *testing.T) {
	s := newSite(t)
	s.follow()
	output := s.tagsync(1, "verify", "feed")
	plant.Contains(t, output, "the task has no tags")
	plant.Equal(t, "says that they are equal", strings.Contains(output, "are equal"), false)
}

func TestVerifyTellsOfValuesNotCopiedYet(t *testing.T) {
	s := newSite(t, "A")
	s.fill("A", time.Hour)
	s.follow()
	s.tagsync(0, "pause", "feed")
	s.send("A", 2)
	plant.Contains(t, s.tagsync(0, "verify", "feed"), "Not compared: 1 newer value that the task has yet to copy")
	s.tagsync(2, "verify", "feed", "--end", "*+1m")
}

func TestRepairWritesOnlyTheDifferences(t *testing.T) {
	t.Parallel()
	for name, paused := range map[string]bool{"while the task runs": false, "while it is paused": true} {
		t.Run(name, func(t *testing.T) {
			s := damaged(t)
			if paused {
				s.tagsync(0, "pause", "feed")
				s.send("SOUND", 4)
			}
			s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/delete") {
					t.Error("the repair deleted values, which leaves a hole")
				}
				s.CDF.ServeHTTP(w, r)
			})
			written := s.CDF.Stats().DatapointsWritten
			plant.Contains(t, s.tagsync(2, "repair", "feed", "--tag", "B"), "Wrote 2 values", "Kept 1 value")
			s.want("B", 1, 7, 99, 8, 3)
			s.want("A", 1, 2, 3)
			output := s.tagsync(0, "repair", "feed", "--end", "*-270m")
			plant.Contains(t, output, "Wrote 1 value")
			plant.Equal(t, "it tells of the pause", strings.Contains(output, "paused"), paused)
			s.want("A", 9, 2, 3)
			s.want("SOUND", 1, 2, 3)
			plant.Equal(t, "values sent", s.CDF.Stats().DatapointsWritten-written, 3)
		})
	}
}

func TestRepairEndsWhenItCannotGoOn(t *testing.T) {
	t.Parallel()
	refuseWrites := func(s *site) {
		s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/timeseries/data") {
				panic(http.ErrAbortHandler)
			}
			s.CDF.ServeHTTP(w, r)
		})
	}
	for _, test := range []struct {
		name   string
		damage func(*site)
		says   []string
		// resumes says that the repair was taken on, and so is finished after the outage, even across a restart.
		resumes bool
	}{
		{"the source is down", func(s *site) { s.Source.Cut() }, []string{"cannot reach", "the connection was dropped"}, false},
		{"the destination is down", func(s *site) { s.Destination.Cut() }, []string{"the connection was dropped"}, false},
		{"the destination fails part-way", refuseWrites, []string{"write to the destination", "the connection was dropped", "tagsync incidents feed"}, true},
		{"a series is gone", func(s *site) { s.DeleteSeries("pi:SOUND") }, []string{"Wrote 3 values", "1 stopped tag", "tagsync tags feed --state stopped"}, false},
		{"a point is gone", func(s *site) { plant.Must(s.t, s.PI.DeletePoint("SOUND")) }, []string{"Wrote 3 values", "1 stopped tag"}, false},
	} {
		for state, paused := range map[string]bool{"running": false, "paused": true} {
			t.Run(test.name+", "+state, func(t *testing.T) {
				s := damaged(t)
				if paused {
					s.tagsync(0, "pause", "feed")
				}
				test.damage(s)
				plant.Contains(t, s.tagsync(1, "repair", "feed"), test.says...)
				if test.resumes {
					s.runtime.Stop()
					s.Destination.Restore()
					s.runtime.Start()
					plant.Equal(t, "error once repaired", s.awaitRepaired(api.Repair, "").Error, "")
					s.want("B", 1, 7, 99, 8, 3)
				}
			})
		}
	}
}
