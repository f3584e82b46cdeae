package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var all = Allowed{Create: true, Update: true, Adopt: true}

// want is a source tag whose id and name are both name, and whose unit is "m".
func want(name string, options ...func(*Wanted)) Wanted {
	w := Wanted{Fits: []string{"numeric"}, Object: Object{
		Kind: Tag, SourceID: name, Name: name, SourceType: "Float32", Key: "key", Type: "numeric", Properties: map[string]string{"unit": "m"},
	}}
	for _, option := range options {
		option(&w)
	}
	return w
}

func have(mark, unit string) Existing {
	return Existing{ID: "7", Key: "key", Type: "numeric", Mark: mark, Properties: map[string]string{"unit": unit}}
}

func paired(e Existing) func(*Wanted) { return func(w *Wanted) { w.Paired = &e } }

func finds(e ...Existing) func(*Wanted) {
	return func(w *Wanted) { w.Candidates, w.MatchedOn = e, "externalId" }
}

func faulty(w *Wanted)  { w.Fault = "its key is empty" }
func textual(w *Wanted) { w.Fits = []string{"string"} }

func pairOf(name string) []Pair {
	return []Pair{{
		Kind: Tag, SourceID: name, SourceName: name, SourceType: "Float32",
		DestinationID: "7", DestinationKey: "key", DestinationType: "numeric", MatchedOn: Created,
	}}
}

func orphanOf(name string) []Pair {
	pairs := pairOf(name)
	pairs[0].Orphaned = true
	return pairs
}

// outline words a result: each status, then each change with what it writes.
func outline(r Result) string {
	var words []string
	for _, f := range r.Findings {
		words = append(words, f.Name+" "+[]string{"found", "missing", "out of sync", "conflict"}[f.Status])
	}
	for _, c := range r.Changes {
		word := fmt.Sprint(c.Action, " ", c.Name)
		for _, name := range slices.Sorted(maps.Keys(c.Edits)) {
			word += fmt.Sprintf(" %s:%s>%s", name, c.Edits[name].Old, c.Edits[name].New)
		}
		if c.SetMark {
			word += " mark"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestDiff(t *testing.T) {
	type tags = []Wanted
	a := func(options ...func(*Wanted)) tags { return tags{want("a", options...)} }
	ours, drifted, unmarked, theirs := have("a", "m"), have("a", "ft"), have("", "m"), have("z", "m")
	renamed := func(w *Wanted) { w.Name, w.Key = "new", "new key" }
	gone, claim := map[string]bool{"z": true}, map[string]Claim{"7": {SourceID: "z", SourceName: "Z"}}
	for _, tt := range []struct {
		name         string
		in           Input
		want, reason string
	}{
		{"a missing tag is created", Input{Wanted: a(), Allowed: all}, "a missing, create a", ""},
		{"or only reported", Input{Wanted: a()}, "a missing", ""},
		{"a pair in step needs nothing", Input{Wanted: a(paired(ours)), Pairs: pairOf("a"), Allowed: all}, "a found", ""},
		{"drift is updated", Input{Wanted: a(paired(drifted)), Pairs: pairOf("a"), Allowed: all}, "a out of sync, update a unit:ft>m", ""},
		{"drift is only reported", Input{Wanted: a(paired(drifted)), Pairs: pairOf("a")}, "a out of sync", ""},
		{"an update marks", Input{Wanted: a(paired(have("", ""))), Pairs: pairOf("a"), Allowed: all}, "a out of sync, update a unit:>m mark", ""},
		{"a faulty mapping is not written", Input{Wanted: a(paired(drifted), faulty), Pairs: pairOf("a"), Allowed: all}, "a conflict", ""},
		{"a rename keeps the pair and writes nothing", Input{Wanted: a(paired(unmarked), renamed), Pairs: pairOf("a"), Allowed: all}, "new found, refresh new", ""},
		{"a deselected tag is orphaned", Input{Pairs: pairOf("a")}, "orphan a", ""},
		{"but only once", Input{Pairs: orphanOf("a")}, "", ""},
		{"an orphan that is selected again resumes", Input{Wanted: a(paired(ours)), Pairs: orphanOf("a")}, "a found, adopt a", ""},
		{"a deleted destination tag is made again", Input{Wanted: a(), Pairs: pairOf("a"), Allowed: all}, "a missing, create a", ""},
		{"or else its pair stops", Input{Wanted: a(), Pairs: pairOf("a")}, "a missing, orphan a", ""},

		{"an unmarked tag is adopted", Input{Wanted: a(finds(have("", "ft"))), Allowed: all}, "a out of sync, adopt a unit:ft>m mark", ""},
		{"adoption writes nothing without updates", Input{Wanted: a(finds(have("", "ft"))), Allowed: Allowed{Adopt: true}}, "a out of sync, adopt a", ""},
		{"an unmarked tag is untouched without adoption", Input{Wanted: a(finds(have("", "ft"))), Allowed: Allowed{Create: true, Update: true}}, "a out of sync", ""},
		{"our own mark needs no adoption", Input{Wanted: a(finds(ours))}, "a found, adopt a", ""},
		{
			"a new point inherits from one that is gone",
			Input{Wanted: a(finds(theirs)), Pairs: pairOf("z"), Claims: claim, Gone: gone, Allowed: all}, "a found, adopt a mark, orphan z", "",
		},

		{"a faulty mapping", Input{Wanted: a(faulty), Allowed: all}, "a conflict", "its key is empty"},
		{"an ambiguous match", Input{Wanted: a(finds(ours, unmarked)), Allowed: all}, "a conflict", "2 destination tags"},
		{"a type clash", Input{Wanted: a(finds(unmarked), textual), Allowed: all}, "a conflict", "of type numeric"},
		{"a type clash in a pair", Input{Wanted: a(paired(drifted), textual), Pairs: pairOf("a"), Allowed: all}, "a conflict", "of type numeric"},
		{"another source's mark", Input{Wanted: a(finds(theirs)), Allowed: all}, "a conflict", "marked as the copy"},
		{"another source's mark stops a pair", Input{Wanted: a(paired(theirs)), Pairs: pairOf("a"), Allowed: all}, "a conflict, orphan a", "marked as the copy"},
		{"another source's pair", Input{Wanted: a(finds(unmarked)), Claims: claim, Allowed: all}, "a conflict", `another source tag, "Z"`},
		{
			"another pattern's pair", Input{Wanted: a(finds(ours)), Claims: map[string]Claim{"7": {SourceID: "a", FedBy: "boilers"}}, Allowed: all},
			"a conflict", `fed by pattern "boilers"`,
		},
		{"two sources on a new key", Input{Wanted: tags{want("b"), want("a")}, Allowed: all}, "a conflict, b conflict", "same destination tag"},
		{
			"two sources on an unmarked tag", Input{Wanted: tags{want("a", finds(unmarked)), want("b", finds(unmarked))}, Allowed: all},
			"a conflict, b conflict", "same destination tag",
		},
		{
			"the marked source beats a rival", Input{Wanted: tags{want("a", finds(ours)), want("b", finds(ours))}, Allowed: all},
			"a found, b conflict, adopt a", `"a" maps to the same`,
		},
		{
			"the paired source beats a rival", Input{Wanted: tags{want("a", paired(unmarked)), want("b", finds(unmarked))}, Pairs: pairOf("a"), Allowed: all},
			"a found, b conflict", `"a" maps to the same`,
		},
		{"a faulty tag is no rival", Input{Wanted: tags{want("a"), want("b", faulty)}, Allowed: all}, "a missing, b conflict, create a", "its key is empty"},
	} {
		tt.in.Watched = []string{"unit"}
		result := Diff(tt.in)
		if got := outline(result); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
		for _, f := range result.Findings {
			if f.Status == Conflict && !strings.Contains(f.Reason, tt.reason) {
				t.Errorf("%s: reason = %q, want %q in it", tt.name, f.Reason, tt.reason)
			}
		}
	}
}

func TestAdoptionKeepsTheKeyAndEditsOnlyWhatIsWatched(t *testing.T) {
	existing := Existing{ID: "7", Key: "legacy", Type: "string", Properties: map[string]string{"unit": "ft", "name": "old", "metadata.area": "north"}}
	w := want("a", finds(existing))
	w.Fits, w.Properties["metadata.Area"] = []string{"numeric", "string"}, "north"
	got := Diff(Input{Wanted: []Wanted{w}, Watched: []string{"metadata.Area", "name"}, Allowed: all}).Changes
	expect(t, got, []Change{{
		Action: Adopt, Object: Object{Kind: Tag, SourceID: "a", Name: "a", SourceType: "Float32", Key: "legacy", Type: "string"},
		DestinationID: "7", MatchedOn: "externalId", SetMark: true, Edits: map[string]Edit{"name": {Old: "old"}},
	}})
}

func expect[T any](t interface{ Fatalf(string, ...any) }, got, want T) {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
