package cli_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const noon = "2024-01-31T12:00:00Z"

func valueFile(t *testing.T, rows ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.csv")
	plant.Must(t, os.WriteFile(path, []byte("tag,timestamp,value\n"+strings.Join(rows, "\n")), 0o600))
	return path
}

// loadable returns a plant whose tags exist in CDF, with no task.
func loadable(t *testing.T, tags ...string) (*plant.Plant, *plant.Runtime) {
	p, r := plant.Connected(t, tags...)
	isolate(t, r.Home)
	r.Apply(plant.Pattern())
	return p, r
}

// heldAt lists what a target holds on the day of noon.
func heldAt(target plant.Target, key string) (held []string) {
	for _, e := range target.Events(key) {
		_, system := e.Value.(pi.SystemState)
		if text := e.Time.UTC().Format(time.RFC3339); strings.HasPrefix(text, noon[:10]) && (system || e.Bad) {
			held = append(held, text[11:16]+" bad")
		} else if strings.HasPrefix(text, noon[:10]) {
			held = append(held, fmt.Sprint(text[11:16], " ", e.Value))
		}
	}
	return held
}

func TestLoadIntoEachKind(t *testing.T) {
	p, r := plant.Connected(t, "FLOW")
	isolate(t, r.Home)
	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "BRAND", PointType: "Digital", DigitalSetName: "Brands"}))
	plant.Must(t, p.PI.LoadValues(strings.NewReader("tag,timestamp,value\nBRAND,2020-01-01T00:00:00Z,Kerberos\nBRAND,2020-01-02T00:00:00Z,5450\nBRAND,2020-01-03T00:00:00Z,Wonder\n")))
	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "NOTE", PointType: "String"}))
	rows := []string{
		"FLOW,2024-01-31T12:01:00Z,bad input", "FLOW," + noon + ",1.5", "FLOW," + noon + ",1.50",
		"BRAND," + noon + ",5450", "BRAND,2024-01-31T12:01:00Z,kerberos", "BRAND,2024-01-31T12:02:00Z,2.0", "BRAND,2024-01-31T12:03:00Z,Calc Failed",
		"NOTE," + noon + ",Shutdown", `NOTE,2024-01-31T12:01:00Z,"1,234"`,
	}
	for _, target := range []plant.Target{plant.Project{Plant: p}, plant.NewArchive(t), plant.NewNamespace(t), plant.NewStage(t, r.Home)} {
		e, pattern := target.Endpoint(), plant.Pattern()
		pattern.Name, pattern.Destination = e.Name, e.Name
		r.PutEndpoint(e)
		keys := r.Apply(pattern).Changes.Create
		file := valueFile(t, rows...)
		plant.Contains(t, run(t, 0, "load", e.Name, file, "--yes"), "9 rows for 3 tags", "8 new, 0 the same, 0 different, 1 repeated, 0 bad", "Wrote 8 values")
		plant.Equal(t, e.Name+" numbers", heldAt(target, keys["FLOW"]), []string{"12:00 1.5", "12:01 bad"})
		plant.Equal(t, e.Name+" states", heldAt(target, keys["BRAND"]), []string{"12:00 5450", "12:01 Kerberos", "12:02 Wonder", "12:03 bad"})
		if e.PI != nil {
			plant.Contains(t, run(t, 0, "values", e.Name, "BRAND", "--start", noon), "5450 state", "Kerberos state", "Wonder state")
		}
		plant.Equal(t, e.Name+" text", heldAt(target, keys["NOTE"]), []string{"12:00 Shutdown", "12:01 1,234"})
		plant.Contains(t, run(t, 0, "load", e.Name, file), "0 new, 8 the same", "Nothing to do.")

		file = valueFile(t, keys["FLOW"]+","+noon+",0.1", "BRAND,"+noon+",Kerberos", "BRAND,2024-01-31T12:02:00Z,2")
		plant.Contains(t, run(t, 0, "load", e.Name, file, "--yes", "--overwrite"), "WOULD OVERWRITE", noon+" 0.1 1.5", noon+" Kerberos 5450", "Wrote 2 values")
		plant.Equal(t, e.Name+" overwritten", heldAt(target, keys["BRAND"])[:2], []string{"12:00 Kerberos", "12:01 Kerberos"})
		plant.Contains(t, run(t, 1, "load", e.Name, valueFile(t, "BRAND,"+noon+",3", "FLOW,"+noon+",NaN")), "neither a state", "neither a finite number")
	}
}

func TestLoadWritesNothingUnasked(t *testing.T) {
	p, _ := loadable(t, "A")
	at, _ := time.Parse(time.RFC3339, noon)
	p.WriteValue("pi:A", at.UnixMilli(), 7)
	fresh, different, bad := "A,2024-01-31T13:00:00Z,2", "A,"+noon+",1", "NOPE,"+noon+",1"
	writes := p.CDF.Stats().Writes
	plant.Contains(t, answer(t, "no\n", 1, "load", "cloud", valueFile(t, fresh)), "1 value to add", "nothing was changed")
	plant.Contains(t, run(t, 2, "load", "cloud", valueFile(t, fresh), "--preview"), "1 new")
	plant.Contains(t, run(t, 1, "load", "cloud", valueFile(t, fresh, different), "--yes"), "3 A "+noon+" 1 7", "pass --overwrite")
	plant.Contains(t, run(t, 1, "load", "cloud", valueFile(t, fresh, bad, bad), "--yes"), "3 and 1 more NOPE", "no such tag", "--skip-bad-rows")
	plant.Contains(t, run(t, 1, "load", "cloud", valueFile(t, fresh, "A,2024-01-31 14:00,1"), "--yes", "--skip-bad-rows"), "line 3", "pass --zone")
	plant.Contains(t, run(t, 1, "load", "cloud", valueFile(t, fresh, "A,2024-01-31T13:00:00.0001Z,3"), "--yes"), "2 and 1 more", "another row gives the tag a different value")
	plant.Contains(t, run(t, 1, "load", "cloud", valueFile(t, "A,2024-01-31T13:00:00Z,1e200"), "--yes"), "would be stored as Bad")
	plant.Contains(t, run(t, 1, "load", "nope", valueFile(t, fresh)), `no endpoint named "nope"`)
	plant.Equal(t, "writes", p.CDF.Stats().Writes, writes)
	plant.Contains(t, run(t, 0, "audit", "--action", "load"), "No entries.")

	report := filepath.Join(t.TempDir(), "report.csv")
	plant.Contains(t, answer(t, "yes\n", 0, "load", "cloud", valueFile(t, fresh, different, "=1+1,"+noon+",1"), "--keep-existing", "--skip-bad-rows", "--report", report), "WOULD KEEP", "Wrote 1 value")
	plant.Equal(t, "held", heldAt(plant.Project{Plant: p}, "pi:A"), []string{"12:00 7", "13:00 2"})
	listed, err := os.ReadFile(report)
	plant.Must(t, err)
	plant.Contains(t, string(listed), "4,bad,'=1+1,", "3,different,A,"+noon+",1,7")
	plant.Contains(t, run(t, 0, "audit", "cloud", "--action", "load"), `"values.csv"`, "pi:A", `new: "" -> "1"`, `overwritten: "" -> "0"`)
}

func TestLoadWritesOnlyWhatItShowed(t *testing.T) {
	p, r := loadable(t, "A")
	at, _ := time.Parse(time.RFC3339, noon)
	load := func(file string, meanwhile func(), code int, says string) {
		t.Helper()
		var out strings.Builder
		plant.Equal(t, "exit code", cli.Run(t.Context(), []string{"load", "cloud", file, "--overwrite"}, typist(meanwhile), &out, &out), code)
		plant.Contains(t, out.String(), says)
	}
	file := valueFile(t, "A,"+noon+",1")
	load(file, func() { p.WriteValue("pi:A", at.UnixMilli(), 7) }, 1, "overwritten unseen")
	load(file, func() { p.WriteValue("pi:A", at.UnixMilli(), 8) }, 1, "overwritten unseen")
	load(file, func() { plant.Must(t, os.WriteFile(file, []byte("A,"+noon+",99"), 0o600)) }, 0, "Wrote 1 value")
	load(file, func() { r.PutTask(plant.Task()) }, 1, `the task "feed" feeds this tag`)
	plant.Equal(t, "held", heldAt(plant.Project{Plant: p}, "pi:A"), []string{"12:00 1"})
}

func TestLoadLeavesSourcesAndFedTagsAlone(t *testing.T) {
	p, r := loadable(t, "A")
	alias := p.SourceEndpoint()
	alias.Name = "alias"
	r.PutEndpoint(alias)
	file := valueFile(t, "A,"+noon+",1")
	for _, endpoint := range []string{"plant", "alias"} {
		plant.Contains(t, run(t, 1, "load", endpoint, file, "--yes"), `the pattern "boilers" reads the archive PISRV01`)
		_, err := r.Load(t.Context(), api.LoadBatch{
			LoadTarget: api.LoadTarget{Endpoint: endpoint},
			Tags:       []api.LoadRows{{Key: "A", Times: []int64{1e18}, Values: []string{"1"}, Qualities: []byte{0}}},
		})
		plant.WantError(t, err, api.Conflict, "", "never writes to a source")
	}
	task := plant.Task()
	task.Paused = new(true)
	r.PutTask(task)
	plant.Contains(t, run(t, 1, "load", "cloud", file, "--yes", "--allow-marked"), `the task "feed" feeds this tag`)

	other := plant.NewRuntime(t)
	other.PutEndpoint(p.DestinationEndpoint())
	isolate(t, other.Home)
	plant.Contains(t, run(t, 1, "load", "cloud", file, "--yes"), "another runtime may feed it")
	p.AwaitValues(0)
	plant.Contains(t, run(t, 0, "load", "cloud", file, "--yes", "--allow-marked"), "Wrote 1 value")
}

func TestLoadReportsWhatIsNotReadBack(t *testing.T) {
	_, r := plant.Connected(t, "A", "B")
	isolate(t, r.Home)
	stage, pattern := plant.NewStage(t, r.Home), plant.Pattern()
	pattern.Destination = "local"
	r.PutEndpoint(stage.Endpoint())
	r.Apply(pattern)
	_, err := stage.DB.Exec(`CREATE TRIGGER vanish AFTER INSERT ON events BEGIN DELETE FROM tags WHERE name = 'A' AND id = NEW.tag_id; END`)
	plant.Must(t, err)
	plant.Contains(t, run(t, 1, "load", "local", valueFile(t, "A,"+noon+",1", "B,"+noon+",2"), "--yes"), "2 A "+noon, "1 row could not be written. 1 value had been written")
}

// TestLoadPlantValues takes every 47th row, which has each tag and both system states.
func TestLoadPlantValues(t *testing.T) {
	open := func(name string) *os.File {
		file, err := os.Open(testenv.Shared(t, "data", name))
		plant.Must(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	unpacked, err := gzip.NewReader(open("plant-values.csv.gz"))
	plant.Must(t, err)
	whole, err := io.ReadAll(unpacked)
	plant.Must(t, err)
	var sample []string
	for lines := range slices.Chunk(strings.Split(strings.TrimSpace(string(whole)), "\n")[1:], 47) {
		sample = append(sample, lines[0])
	}
	p, r := plant.Connected(t)
	isolate(t, r.Home)
	plant.Must(t, p.PI.LoadPoints(open("plant-points.json")))
	// The source learns its digital sets from the values.
	plant.Must(t, p.PI.LoadValues(strings.NewReader("tag,timestamp,value\n"+strings.Join(sample, "\n"))))
	r.Apply(plant.Pattern())
	plant.Contains(t, run(t, 0, "load", "cloud", valueFile(t, sample...), "--yes"), "78 tags", "Wrote 11,767 values")
	var held []string
	for _, key := range (plant.Project{Plant: p}).Keys() {
		for _, e := range (plant.Project{Plant: p}).Events(key) {
			if _, system := e.Value.(pi.SystemState); system || e.Bad {
				e.Value = "bad"
			}
			held = append(held, fmt.Sprint(key, e.Time.UTC().Format(time.RFC3339), e.Value))
		}
	}
	for i, line := range sample {
		cells := strings.Split(line, ",")
		var value any = cells[2]
		if number, err := strconv.ParseFloat(cells[2], 64); err == nil {
			value = number
		} else if cells[2] == "Bad Input" || cells[2] == "Calc Failed" {
			value = "bad"
		}
		sample[i] = fmt.Sprint("pi:"+cells[0], cells[1], value)
	}
	plant.Equal(t, "values", slices.Sorted(slices.Values(held)), slices.Sorted(slices.Values(sample)))
}
