package connectortest

import (
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (s *suite) writable(property string) bool { return !slices.Contains(s.Unwritable, property) }

// vet returns the destination's verdict, if it gives any, on a subject that must be no conflict.
func (s *suite) vet(subject connector.Subject) connector.Verdict {
	s.Helper()
	vetter, ok := s.Destination.(connector.Vetter)
	if !ok {
		return connector.Verdict{}
	}
	verdicts, err := vetter.Vet(s.Context(), []connector.Subject{subject})
	if s.Must(err); len(verdicts) != 1 || verdicts[0].Fault != "" {
		s.Fatalf("the verdicts on %q are %+v", subject.Object.Key, verdicts)
	}
	return verdicts[0]
}

func askedProperties(s *suite) {
	object := s.mapped(s.everyText("area"), s.newTag(series.Float32))
	id := s.create(object)[0].ID
	check := func(asked []string, wanted func(plan.Existing) bool) {
		s.Helper()
		byID, err := s.Destination.ByID(s.Context(), []string{id}, asked)
		s.Must(err)
		byKey, err := s.Destination.Match(s.Context(), s.Rules.Key.Name, []string{object.Key}, asked)
		if s.Must(err); len(byKey[object.Key]) != 1 {
			s.Fatalf("asked for %q, the key matches %+v", asked, byKey)
		}
		for _, got := range []plan.Existing{byID[id], byKey[object.Key][0]} {
			if got.ID != id || got.Key != object.Key || got.Type != object.Type || !wanted(got) {
				s.Errorf("asked for %q, got %+v, want %+v", asked, got, object)
			}
		}
	}
	// A mark that was not asked for may be left out, but is never a wrong one.
	check(nil, func(got plan.Existing) bool { return got.Mark == "" || got.Mark == object.SourceID })
	if s.writable(plan.MarkProperty) {
		check([]string{plan.MarkProperty}, func(got plan.Existing) bool { return got.Mark == object.SourceID })
	}
	for name, value := range object.Properties {
		if s.writable(name) {
			check([]string{name}, func(got plan.Existing) bool { return got.Properties[name] == value })
		}
	}
}

func rename(s *suite) {
	if !s.Rules.Renames {
		s.Skip("the destination cannot rename tags")
	}
	objects := s.newObjects(4, series.Float64)
	targets, former, free := s.create(objects[:3]...), objects[0].Key, objects[3].Key
	s.write(targets[0], number(0, 1))
	renaming := func(i int, key string) plan.Change {
		return plan.Change{
			Action: plan.Update, Object: objects[i], DestinationID: targets[i].ID,
			Edits: map[string]plan.Edit{s.Rules.Key.Name: {Old: objects[i].Key, New: key}},
		}
	}
	changes := []plan.Change{renaming(0, free), renaming(1, objects[2].Key)}
	for range 2 {
		outcomes, err := s.Destination.Update(s.Context(), changes)
		s.Must(err)
		s.expect(outcomes, nil, connector.ErrExists)
	}
	objects[0].Key = free
	s.holdsTags(objects[:3], targets)
	s.holds(targets[0], number(0, 1))
	if found := s.match(former); len(found[former]) > 0 {
		s.Errorf("the former key matches %+v", found)
	}
}
