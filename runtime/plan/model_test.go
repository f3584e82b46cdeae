package plan

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

// site is both sides and the pairs between them. existing is by id and by key.
type site struct {
	selected []Wanted
	existing map[string]*Existing
	pairs    map[string]Pair
	gone     map[string]bool
	allowed  Allowed
}

func drawSite(t *rapid.T) site {
	s := site{existing: map[string]*Existing{}, pairs: map[string]Pair{}, gone: map[string]bool{}, allowed: rapid.Make[Allowed]().Draw(t, "allowed")}
	draw := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "choice") }
	sources, keys := []string{"a", "b", "c", "d", "e"}, []string{"k1", "k2", "k3", "k4"}
	for _, id := range sources {
		switch draw("selected", "selected", "selected", "deselected", "gone") {
		case "selected":
			w := want(id)
			w.Key, w.Name, w.Fault = draw(keys...), draw(id, "renamed"), draw("", "", "", "fault")
			s.selected = append(s.selected, w)
		case "gone":
			s.gone[id] = true
		}
	}
	for _, key := range keys {
		if draw("exists", "absent") == "exists" {
			s.existing[key] = &Existing{
				ID: "old " + key, Key: key, Type: draw("numeric", "numeric", "string"), Mark: draw("", draw(sources...)),
				Properties: map[string]string{"unit": draw("m", "ft")},
			}
			s.existing["old "+key] = s.existing[key]
		}
		if id := draw("", draw(sources...)); id != "" {
			p := draw("fed", "orphaned")
			s.pairs[id] = Pair{Kind: Tag, SourceID: id, SourceName: id, DestinationID: "old " + key, DestinationKey: key, Orphaned: p == "orphaned"}
		}
	}
	return s
}

func (s site) input() Input {
	in := Input{Gone: s.gone, Allowed: s.allowed, Watched: []string{"unit"}, Claims: map[string]Claim{}}
	for _, id := range slices.Sorted(maps.Keys(s.pairs)) {
		in.Pairs, in.Claims[s.pairs[id].DestinationID] = append(in.Pairs, s.pairs[id]), Claim{SourceID: id}
	}
	for _, w := range s.selected {
		if w.Paired = s.existing[s.pairs[w.SourceID].DestinationID]; w.Paired == nil && s.existing[w.Key] != nil {
			finds(*s.existing[w.Key])(&w)
		}
		in.Wanted = append(in.Wanted, w)
	}
	return in
}

// apply refuses what the store, the destination or the policies would.
func (s site) apply(t *rapid.T, changes []Change) {
	for _, c := range changes {
		if c.Action == Orphan {
			s.pairs[c.SourceID] = c.Pair()
		}
	}
	for _, c := range changes {
		if c.Action == Orphan {
			continue
		}
		if c.Action == Create {
			if s.existing[c.Key] != nil || !s.allowed.Create {
				t.Fatalf("cannot create %+v", c)
			}
			c.DestinationID = "new " + c.Key
			made := &Existing{ID: c.DestinationID, Key: c.Key, Type: c.Type, Mark: c.SourceID, Properties: maps.Clone(c.Properties)}
			s.existing[c.Key], s.existing[made.ID] = made, made
		}
		tag := s.existing[c.DestinationID]
		if (c.SetMark || c.Edits != nil) && !s.allowed.Update {
			t.Fatalf("cannot update %+v", c)
		}
		for name, edit := range c.Edits {
			tag.Properties[name] = edit.New
		}
		if c.SetMark {
			tag.Mark = c.SourceID
		}
		for id, p := range s.pairs {
			if p.DestinationID == c.DestinationID && id != c.SourceID {
				if !p.Orphaned {
					t.Fatalf("%+v takes the destination tag of %+v", c, p)
				}
				delete(s.pairs, id)
			}
		}
		s.pairs[c.SourceID] = c.Pair()
	}
}

func TestOrderOfInputDoesNotMatter(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in := drawSite(t).input()
		first := Diff(in)
		in.Wanted, in.Pairs = rapid.Permutation(in.Wanted).Draw(t, "wanted"), rapid.Permutation(in.Pairs).Draw(t, "pairs")
		expect(t, Diff(in), first)
	})
}

func TestApplyThenPlanYieldsNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := drawSite(t)
		s.apply(t, Diff(s.input()).Changes)
		expect(t, Diff(s.input()).Changes, nil)
		for id, p := range s.pairs {
			if tag := s.existing[p.DestinationID]; !p.Orphaned && (tag == nil || (tag.Mark != "" && tag.Mark != id && !s.gone[tag.Mark])) {
				t.Fatalf("%s still feeds %+v", id, tag)
			}
		}
	})
}
