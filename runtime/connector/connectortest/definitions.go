package connectortest

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (s *suite) byID(ids ...string) map[string]plan.Existing {
	s.Helper()
	found, err := s.Destination.ByID(s.Context(), ids, s.everything())
	s.Must(err)
	return found
}

func (s *suite) match(keys ...string) map[string][]plan.Existing {
	s.Helper()
	found, err := s.Destination.Match(s.Context(), s.Rules.Key.Name, keys, s.everything())
	s.Must(err)
	return found
}

// holdsTag compares the properties that want has, since a destination may add its own.
func (s *suite) holdsTag(got plan.Existing, want plan.Object) {
	s.Helper()
	got.Properties, want.Properties = maps.Clone(got.Properties), maps.Clone(want.Properties)
	maps.DeleteFunc(want.Properties, func(name, _ string) bool { return !s.writable(name) })
	maps.DeleteFunc(got.Properties, func(name, _ string) bool { return want.Properties[name] == "" })
	if !s.writable(plan.MarkProperty) {
		want.SourceID = ""
	}
	if got.Key != want.Key || got.Type != want.Type || got.Mark != want.SourceID || !maps.Equal(got.Properties, want.Properties) {
		s.Fatalf("the destination holds %+v, want %+v", got, want)
	}
}

// holdsTags looks each object up both ways.
func (s *suite) holdsTags(objects []plan.Object, targets []connector.Target) {
	s.Helper()
	var keys, ids []string
	for i := range objects {
		keys, ids = append(keys, objects[i].Key), append(ids, targets[i].ID)
	}
	byKey, byID := s.match(keys...), s.byID(ids...)
	for i, want := range objects {
		if matches := byKey[want.Key]; len(matches) != 1 || matches[0].ID != ids[i] {
			s.Fatalf("%q matches %+v, want only the id %q", want.Key, matches, ids[i])
		}
		s.holdsTag(byKey[want.Key][0], want)
		s.holdsTag(byID[ids[i]], want)
	}
}

func createdTagIsFound(s *suite) {
	var objects []plan.Object
	for _, source := range slices.Sorted(maps.Keys(s.Rules.Types)) {
		for _, destination := range s.Rules.Types[source] {
			o := s.newObjects(1, source)[0]
			o.Type = destination
			objects = append(objects, o)
		}
	}
	s.holdsTags(objects, s.create(objects...))
	known, unknown := objects[0].Key, s.newObjects(1, series.Float32)[0].Key
	if found := s.match(known, unknown, known); len(found[known]) != 1 || len(found[unknown]) != 0 {
		s.Errorf("a key given twice and an unknown one match %+v", found)
	}
}

func repeatedCreate(s *suite) {
	objects := s.newObjects(6, series.Float32)
	first := s.create(objects[:5]...)
	outcomes, err := s.Destination.Create(s.Context(), append(slices.Clone(objects), objects[5]))
	s.Must(err)
	for i, target := range first {
		if !errors.Is(outcomes[i].Err, connector.ErrExists) && outcomes[i] != (connector.Outcome{ID: target.ID}) {
			s.Errorf("tag %d again: %+v, want ErrExists or its id", i, outcomes[i])
		}
	}
	s.Must(outcomes[5].Err)
	s.holdsTags(objects, append(first, connector.Target{ID: outcomes[5].ID}))
}

func oneBadTag(s *suite) {
	objects := s.newObjects(6, series.Float32)
	owner := s.create(objects[0])[0]
	objects[2].Key = objects[0].Key
	var illegal error
	if s.Rules.Key.MaxLength > 0 {
		objects[4].Key, illegal = strings.Repeat("x", s.Rules.Key.MaxLength+1), errAny
	}
	outcomes, err := s.Destination.Create(s.Context(), objects[1:])
	s.Must(err)
	s.expect(outcomes, nil, connector.ErrExists, nil, illegal, nil)
	s.holdsTags([]plan.Object{objects[0], objects[1], objects[3], objects[5]},
		[]connector.Target{owner, {ID: outcomes[0].ID}, {ID: outcomes[2].ID}, {ID: outcomes[4].ID}})
}

func manyTags(s *suite) {
	objects := s.newObjects(s.TagsPerRequest+1, series.Float64)
	targets := s.create(objects...)
	changes, items := make([]plan.Change, len(objects)), make([]connector.Item, len(objects))
	for i, target := range targets {
		objects[i].SourceID = string(s.newTag(series.Float64).ID)
		changes[i] = plan.Change{Action: plan.Adopt, Object: objects[i], DestinationID: target.ID, SetMark: true}
		items[i] = s.item(target, number(0, float64(i)))
	}
	s.Succeed(s.Destination.Update(s.Context(), changes))
	s.holdsTags(objects, targets)
	s.Succeed(s.Destination.Write(s.Context(), items))
	for _, i := range []int{0, len(targets) - 2, len(targets) - 1} {
		s.holds(targets[i], number(0, float64(i)))
	}
}

// everyText maps the description to each free-text property, and to the metadata keys if there is metadata.
func (s *suite) everyText(metadataKeys ...string) *mapping.Mapper {
	spec := mapping.Spec{Properties: map[string]string{}, Metadata: map[string]string{}}
	for _, p := range s.Rules.Properties {
		if p.Values == nil && p.Derived == "" && !p.Fixed && !p.SearchOnly {
			spec.Properties[p.Name] = "[tag.description]"
		}
	}
	if s.Rules.Metadata != nil {
		for _, key := range metadataKeys {
			spec.Metadata[key] = "[tag.description]"
		}
	}
	return s.compile(spec)
}

func narrowUpdate(s *suite) {
	mapper := s.everyText("area", "line")
	objects := []plan.Object{s.mapped(mapper, s.newTag(series.Float32)), s.mapped(mapper, s.newTag(series.Float32))}
	targets := s.create(objects...)
	id, neighbour := targets[0].ID, targets[1].ID
	want := s.byID(id, neighbour)
	update := func(c plan.Change) {
		s.Helper()
		c.Action, c.DestinationID = plan.Update, id
		s.Succeed(s.Destination.Update(s.Context(), []plan.Change{c}))
		if diff := cmp.Diff(want, s.byID(id, neighbour), cmpopts.EquateEmpty()); diff != "" {
			s.Fatalf("after %+v (-want +got):\n%s", c, diff)
		}
	}
	// Its mark and properties differ from the tag's, so that writing more than is named shows.
	other := s.newObjects(1, series.Float32)[0]
	other.Key = objects[0].Key
	for _, name := range mapper.Watched() {
		if !s.writable(name) {
			continue
		}
		values := []string{"Geändert", "", "Again"}
		if i := slices.IndexFunc(s.Rules.Properties, func(p mapping.Property) bool { return p.Name == name }); i >= 0 {
			if p := s.Rules.Properties[i]; p.Values != nil && !p.Fixed {
				values = p.Values
			} else if p.Derived != "" {
				continue
			}
		}
		for _, value := range values {
			edit := plan.Edit{Old: want[id].Properties[name], New: value}
			if want[id].Properties[name] = value; value == "" {
				delete(want[id].Properties, name)
			}
			update(plan.Change{Object: other, Edits: map[string]plan.Edit{name: edit}})
		}
	}
	if marked := want[id]; s.writable(plan.MarkProperty) {
		marked.Mark = other.SourceID
		want[id] = marked
	}
	update(plan.Change{Object: other, SetMark: true})
}

func oddNames(s *suite) {
	mapper := s.compile(mapping.Spec{})
	var objects []plan.Object
	for _, name := range []string{
		"BA:LEVEL.1", "Unit 1/Pump 2, inlet", "%Open+50&more=<a>#1", "_100%25", "0", "Température_°C", "压力变送器", "Tank 🛢 7",
		strings.Repeat("Ж", 200), strings.Repeat("流", 200),
	} {
		tag := s.newTag(series.Float64)
		tag.Name = s.withinKeyBytes(mapper, tag, name)
		objects = append(objects, s.mapped(mapper, tag))
	}
	targets := s.create(objects...)
	s.holdsTags(objects, targets)
	for i, target := range targets {
		s.write(target, number(0, float64(i)))
		s.holds(target, number(0, float64(i)))
	}
}

// withinKeyBytes shortens a name just as far as a key that is limited in bytes needs.
func (s *suite) withinKeyBytes(mapper *mapping.Mapper, tag series.Tag, name string) string {
	if s.KeyBytes == 0 {
		return name
	}
	tag.Name = "x"
	return mapping.CutBytes(name, s.KeyBytes-len(mapper.Map(&tag).Key)+len(tag.Name))
}

// keysInTwoCases allows a destination to ignore case or not, but a key that is taken must be found, or each plan would create it again.
func keysInTwoCases(s *suite) {
	objects := s.newObjects(2, series.Float32)
	objects[0].Key, objects[1].Key = "Tank Level", "TANK LEVEL"
	first := s.create(objects[0])[0].ID
	outcomes, err := s.Destination.Create(s.Context(), objects[1:])
	s.Must(err)
	second := outcomes[0].ID
	if errors.Is(outcomes[0].Err, connector.ErrExists) {
		second = first
	}
	want := map[string]string{objects[0].Key: first, objects[1].Key: second}
	for _, keys := range [][]string{{objects[0].Key}, {objects[1].Key}, {objects[0].Key, objects[1].Key}} {
		found := s.match(keys...)
		for _, key := range keys {
			if len(found[key]) != 1 || found[key][0].ID != want[key] {
				s.Errorf("among %q, %q matches %+v, want the id %q", keys, key, found[key], want[key])
			}
		}
	}
}

func textsAtLimits(s *suite) {
	beyondAnyLimit := s.LongText
	if beyondAnyLimit == 0 {
		beyondAnyLimit = 12_000
	}
	mapper := s.everyText("Area", "note")
	texts := []string{
		"", " padded ", "two\nlines\t\"quoted\" <b>&\\",
		strings.Repeat("a", beyondAnyLimit), strings.Repeat("é", beyondAnyLimit), "x" + strings.Repeat("🛢", beyondAnyLimit),
	}
	tags, objects := make([]series.Tag, len(texts)), make([]plan.Object, len(texts))
	for i, text := range texts {
		tags[i] = s.newTag(series.Float32)
		tags[i].Description = text
		objects[i] = s.mapped(mapper, tags[i])
	}
	targets := s.create(objects...)
	// The first round checks Create. In the others Update takes each tag to the next text.
	for round := range texts {
		for i, target := range targets {
			tags[i].Description = texts[(i+round)%len(texts)]
			object := s.mapped(mapper, tags[i])
			if round > 0 {
				s.Succeed(s.Destination.Update(s.Context(), s.diff(mapper, object, target).Changes))
			}
			if result := s.diff(mapper, object, target); len(result.Changes) > 0 || result.Findings[0].Status != plan.Found {
				s.Fatalf("round %d, tag %d: the next plan is %.600v", round, i, result)
			}
		}
	}
}

func (s *suite) diff(mapper *mapping.Mapper, object plan.Object, target connector.Target) plan.Result {
	s.Helper()
	have, created := s.byID(target.ID)[target.ID], plan.Change{Object: object, DestinationID: target.ID, MatchedOn: plan.Created}
	unwritable := s.vet(connector.Subject{Object: &object, Existing: &have, Paired: true}).Unwritable
	return plan.Diff(plan.Input{
		Wanted:  []plan.Wanted{{Object: object, Fits: []string{object.Type}, Paired: &have}},
		Pairs:   []plan.Pair{created.Pair()},
		Watched: slices.DeleteFunc(slices.Clone(mapper.Watched()), func(name string) bool { return slices.Contains(unwritable, name) }),
		Allowed: plan.Allowed{Update: true},
	})
}

func goneTag(s *suite) {
	d, ctx, objects := s.Destination, s.Context(), s.newObjects(4, series.Float64)
	targets := s.create(objects...)
	s.Delete(s.t, targets[0].ID)
	s.Delete(s.t, targets[2].ID)
	if found := s.byID(targets[0].ID, targets[1].ID); len(found) != 1 || found[targets[1].ID].Key != objects[1].Key {
		s.Errorf("ByID = %+v, want only the tag that is left", found)
	}
	if found := s.match(objects[0].Key); len(found[objects[0].Key]) > 0 {
		s.Errorf("Match finds %+v", found)
	}
	var changes []plan.Change
	var written, withdrawn []connector.Item
	for i, target := range targets {
		changes = append(changes, plan.Change{Action: plan.Adopt, Object: objects[i], DestinationID: target.ID, SetMark: true})
		written, withdrawn = append(written, s.item(target, number(0, 1), number(1, 2))), append(withdrawn, s.item(target, number(1, 2)))
	}
	failsAlone := func(outcomes []connector.Outcome, err error) {
		s.Helper()
		s.Must(err)
		s.expect(outcomes, connector.ErrGone, nil, connector.ErrGone, nil)
	}
	failsAlone(d.Update(ctx, changes))
	failsAlone(d.Write(ctx, written))
	failsAlone(d.Withdraw(ctx, withdrawn))
	s.comesToHold(targets[1], number(0, 1))
	s.comesToHold(targets[3], number(0, 1))
}

// everything names all properties, and the mark.
func (s *suite) everything() []string {
	names := []string{plan.MarkProperty}
	for _, p := range s.Rules.Properties {
		if !p.SearchOnly {
			names = append(names, p.Name)
		}
	}
	return names
}
