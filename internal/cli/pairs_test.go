package cli_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestPairsAndAudit(t *testing.T) {
	p, r := plant.Connected(t, "A1", "A2", "GONE")
	isolate(t, r.Home)
	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "TEXT", PointType: "String"}))
	pattern := plant.Pattern()
	pattern.KeepInSyncOff = []string{"A2"}
	r.Apply(pattern)
	plant.Must(t, p.PI.DeletePoint("GONE"))
	r.Apply(pattern)
	first := runJSON[[]api.Pair](t, 0, "pairs", "boilers")[0]
	for flags, want := range map[string]string{
		"":                          "A1 A2 GONE TEXT",
		"--source a?":               "A1 A2",
		"--source *[2E] --limit 2":  "A2 GONE",
		"--destination PI:t*":       "TEXT",
		"--type string":             "TEXT",
		"--no-keep-in-sync":         "A2",
		"--orphaned":                "GONE",
		"--last-sync-older-than 1d": "",
		"--last-sync-older-than 0s": "A1 A2 GONE TEXT",

		"--destination-id " + first.DestinationID:     "A1",
		"--keep-in-sync --no-orphaned --type Float32": "A1",
	} {
		var got []string
		for _, pair := range runJSON[[]api.Pair](t, 0, strings.Fields("pairs boilers "+flags)...) {
			got = append(got, pair.SourceName)
		}
		plant.Equal(t, "pairs "+flags, got, strings.Fields(want))
	}
	for _, test := range []struct {
		line string
		code int
		says string
	}{
		{"pairs boilers", 0, "A1 " + first.SourceID + " pi:A1 " + first.DestinationID + " Float32 all created 2"},
		{"pairs boilers --csv", 0, "source,source_id,destination,destination_id,type,query,matched_on,created,updated,last_sync,keep_in_sync,orphaned"},
		{"pairs boilers --source Z*", 0, "No pair fits."},
		{"pairs nope", 1, `no pattern named "nope"`},
		{"pairs boilers --colour red", 1, "unknown flag --colour"},
		{"pairs boilers --type Double", 1, `--type: "Double" is not allowed`},
		{"pairs boilers --source [", 1, "--source: mask"},
		{"pairs boilers --destination [", 1, "--destination: mask"},
		{"pairs boilers --last-sync-older-than 7", 1, `--last-sync-older-than: "7" is not a length of time`},
		{"audit --tag a1", 0, "boilers create A1 pi:A1"},
		{"audit boilers --limit 1", 0, "boilers orphan GONE pi:GONE"},
		{"audit --action abandon", 0, "No entries."},
		{"audit nope", 1, `no resource named "nope"`},
		{"audit plant", 0, "endpoint plant add"},
		{"audit --kind pattern", 0, `keep_in_sync_off: "" -> "[\"A2\"]"`},
		{"audit --kind pair", 1, `--kind: "pair" is not allowed`},
		{"audit --limit=-1", 1, "--limit cannot be negative"},
		{"audit --action erase", 1, `--action: "erase" is not allowed`},
		{"audit --tag [", 1, "--tag: mask"},
	} {
		plant.Contains(t, run(t, test.code, strings.Fields(test.line)...), test.says)
	}
}

func TestValues(t *testing.T) {
	p, r := plant.Connected(t, "FI(1)")
	isolate(t, r.Home)
	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "NOTE", PointType: "String"}))
	start := time.Now().Add(-time.Hour).Truncate(time.Second).UTC()
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	stamp := func(minute int) string { return at(minute).Format(time.RFC3339) }
	plant.Must(t, p.PI.Insert("FI(1)",
		pi.Event{Time: at(0), Value: -1.5}, pi.Event{Time: at(1), Value: 2.0, Questionable: true}, pi.Event{Time: at(2), Value: pi.SystemState("Bad Input")}))
	plant.Must(t, p.PI.Insert("NOTE", pi.Event{Time: at(0), Value: "=hot"}))
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	p.AwaitValues(4)

	rows := []string{stamp(0) + ",-1.5,number,good", stamp(1) + ",2,number,questionable", stamp(2) + ",BadSensorFailure,system state,bad"}
	for _, test := range []struct {
		name, line string
		want       []string
	}{
		{"by the destination's name", "pi:FI(1)", rows},
		{"by the source's, in any case", "fi(1)", rows},
		{"both ends are included", "FI(1) --start " + stamp(1) + " --end " + stamp(1), rows[1:2]},
		{"the start is a day before the end", "FI(1) --end " + stamp(1), rows[:2]},
		{"a limit", "FI(1) --limit 1", rows[:1]},
		{"text is no formula", "NOTE", []string{stamp(0) + ",'=hot,text,good"}},
	} {
		out := run(t, 0, strings.Fields("values boilers --csv "+test.line)...)
		plant.Equal(t, test.name, strings.Split(strings.TrimSpace(out), "\n")[1:], test.want)
	}
	var paged int
	for filter, more := (api.ValueFilter{Pattern: "boilers", Tag: "FI(1)", Page: api.Page{Limit: 1}}), true; more; {
		list, err := r.Values(t.Context(), filter)
		plant.Must(t, err)
		paged, filter.After, more = paged+len(list.Items), list.Next, list.Next != ""
	}
	plant.Equal(t, "values, one to a page", paged, 3)
	plant.Contains(t, run(t, 0, "values", "boilers", "NOTE", "--start", "*-1m"), "No values in that range.")
	plant.Contains(t, run(t, 1, "values", "boilers", "N*"), `tagsync: the pattern "boilers" has no tag named "N*"`)
	plant.Contains(t, run(t, 1, "values", "boilers", "NOTE", "--start", "noon"), `--start: "noon" is not a time`)
	p.DeleteSeries("pi:NOTE")
	plant.Contains(t, run(t, 1, "values", "boilers", "NOTE"), "no longer exists")
}
