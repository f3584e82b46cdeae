package cli_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSyncAsksFirst(t *testing.T) {
	p, r := plant.Connected(t)
	isolate(t, r.Home)
	r.Apply(plant.Pattern())
	const question = `Type "yes"`
	for i, test := range []struct {
		name, typed, flag string
		code              int
		says              string
	}{
		{"no", "no\n", "", 1, "nothing was changed"},
		{"an empty line", "\nyes\n", "", 1, "nothing was changed"},
		{"closed input", "", "", 1, "pass --yes"},
		{"yes", " Yes\r\n", "", 0, "Done. 4 tags: 4 Found"},
		{"the flag", "", "--yes", 0, "Done. 5 tags: 5 Found"},
	} {
		tag, writes := "T"+strconv.Itoa(i), p.CDF.Stats().Writes
		p.AddTags(tag)
		out := answer(t, test.typed, test.code, strings.Fields("sync boilers "+test.flag)...)
		plant.Contains(t, out, "create "+tag+" pi:"+tag, test.says)
		plant.Equal(t, test.name+": asked", strings.Contains(out, question), test.flag == "")
		plant.Equal(t, test.name+": wrote", p.CDF.Stats().Writes > writes, test.code == 0)
	}
	plant.Equal(t, "with nothing to do", run(t, 0, "sync", "boilers"), "5 tags: 5 Found, 0 Missing, 0 Out of Sync, 0 in conflict.\n  5 from the query \"all\"\n\nNothing to do.\n")
	plant.Contains(t, run(t, 1, "sync", "nope"), `no pattern named "nope"`)
}

// typist acts while the question is open, and then answers yes.
type typist func()

func (act typist) Read(p []byte) (int, error) {
	act()
	return copy(p, "yes\n"), nil
}

func TestSyncMakesOnlyWhatItShowed(t *testing.T) {
	p, r := plant.Connected(t)
	isolate(t, r.Home)
	pattern := plant.Pattern()
	r.Apply(pattern)
	p.AddTags("A")
	var stdout, stderr strings.Builder
	plant.Equal(t, "exit code", cli.Run(t.Context(), []string{"sync", "boilers", "--json"}, typist(func() { p.AddTags("LATE") }), &stdout, &stderr), 0)
	var status api.PatternStatus
	plant.Must(t, json.Unmarshal([]byte(stdout.String()), &status))
	plant.Equal(t, "created", status.Changes.Create, map[string]string{"A": "pi:A"})
	plant.Contains(t, stderr.String(), "create A pi:A")

	pattern.Exclude = []string{"LATE"}
	plant.Equal(t, "exit code after an edit", cli.Run(t.Context(), []string{"sync", "boilers"}, typist(func() { r.Apply(pattern) }), &stdout, &stderr), 1)
	plant.Contains(t, stderr.String(), "Nothing was written")
	p.WantKeys("pi:A")
}

func TestPreview(t *testing.T) {
	p, r := plant.Connected(t, "DRIFTS", "GOES")
	isolate(t, r.Home)
	pattern := plant.Pattern()
	pattern.PreviewLimit, pattern.MaxOrphans = new(1), new(0)
	r.Apply(pattern)
	plant.Contains(t, run(t, 0, "preview", "boilers"), "2 tags: 2 Found")

	plant.Must(t, p.PI.DeletePoint("GOES"))
	p.EditSeries("pi:DRIFTS", `{"unit": {"set": "psi"}}`)
	p.CreateSeries(plant.Series{ExternalID: "pi:CLASH", IsString: true})
	p.AddTags("NEW1", "NEW2", "CLASH")
	writes := p.CDF.Stats().Writes
	plant.Contains(t, run(t, 2, "preview", "boilers"), "4 tags: 0 Found, 2 Missing, 1 Out of Sync, 1 in conflict.",
		"create NEW1 pi:NEW1", "orphan GOES pi:GOES", `update DRIFTS unit: "psi" -> ""`, "and 1 more", `CLASH: "pi:CLASH" is of type string`,
		"To do: 2 to create, 1 to update, 0 to adopt, 1 to orphan.")
	plant.Equal(t, "counts per query", runJSON[api.Preview](t, 2, "preview", "boilers").ByQuery, map[string]int{"all": 4})
	plant.Contains(t, run(t, 1, "sync", "boilers", "--yes"), "raise max_orphans")
	plant.Equal(t, "writes", p.CDF.Stats().Writes, writes)
}
