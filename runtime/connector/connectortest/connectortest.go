// Package connectortest is the conformance suite that every destination passes.
// It proves each rule by reading back what it wrote.
package connectortest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Target is an empty destination, and what the suite must know of its kind.
type Target struct {
	Destination connector.Destination
	Rules       *mapping.Rules
	// Delete removes a tag as its administrator would, since a Destination cannot.
	Delete func(t *testing.T, id string)
	// TagsPerRequest and ValuesPerRequest are the most that one request or page holds. The suite exceeds them.
	TagsPerRequest, ValuesPerRequest int
	// LongText is a length that exceeds each of the limits on a definition's texts. Zero means 12,000.
	LongText int
	// KeyBytes is the most that a key holds, where that is counted in bytes of UTF-8.
	KeyBytes int
	// NoSubstituted says that the destination's Substituted flag cannot be written.
	NoSubstituted bool
	// TimeError is how far a stored time may lie from its step of the Grid, where no Grid describes the destination's own.
	TimeError time.Duration
	// CannotHold, if set, picks further events that a tag of the type may report as lost.
	CannotHold func(destinationType string, event series.Value) bool
	// Unwritable names the properties, and perhaps plan.MarkProperty, that this server cannot write. Vet must tell a plan so.
	Unwritable []string
}

const badInputRule = "one_bad_tag_does_not_hold_up_the_others"

// SendsBadInput reports whether t, as given to open, breaks the destination's
// limits on purpose. Its traffic cannot be held to a specification.
func SendsBadInput(t *testing.T) bool {
	t.Helper()
	return strings.HasSuffix(t.Name(), badInputRule)
}

// Run checks a destination. It calls open once for each rule, from parallel tests.
func Run(t *testing.T, open func(t *testing.T) Target) {
	t.Helper()
	for _, rule := range []struct {
		name  string
		check func(*suite)
	}{
		{"a created tag is found by key and by id, with its mark", createdTagIsFound},
		{"a repeated create makes none twice", repeatedCreate},
		{badInputRule, oneBadTag},
		{"more tags than one request holds", manyTags},
		{"an update touches only what it names", narrowUpdate},
		{"a property is found when it alone is asked for", askedProperties},
		{"a renamed tag keeps its id and history, and takes no other's key", rename},
		{"odd names are kept", oddNames},
		{"keys that differ in case are both made or both matched", keysInTwoCases},
		{"texts at the limits leave nothing to plan", textsAtLimits},
		{"values survive or their loss is reported", valuesSurvive},
		{"a replayed write doubles nothing", replayedWrite},
		{"a late value joins and a corrected one replaces", lateValues},
		{"a write leaves in a slot just the events that it gives", sharedSlot},
		{"a write larger than a request is read back in pages", largeWrite},
		{"a read keeps to its window", readWindow},
		{"many tags are read in one call, each within its own window and limit", bulkRead},
		{"the latest events are those just before a time", latestEvents},
		{"a tag that is gone is unreadable alone", goneTagRead},
		{"a withdrawal removes only its slots", withdrawal},
		{"a tag that is gone fails alone", goneTag},
		{"a call with nothing to do succeeds", emptyCalls},
		{"a cancelled call fails and changes nothing", cancellation},
	} {
		t.Run(rule.name, func(t *testing.T) {
			t.Parallel()
			s := &suite{Checks: Checks{t}, t: t, Target: open(t)}
			s.Must(s.Destination.Connect(t.Context()))
			rule.check(s)
		})
	}
}

// suite is one rule's test and destination.
type suite struct {
	Checks
	Target
	t      *testing.T
	points int32
}

// errAny stands for whichever error in [suite.expect].
var errAny = errors.New("any error")

// expect checks each item's error.
func (s *suite) expect(outcomes []connector.Outcome, want ...error) {
	s.Helper()
	if len(outcomes) != len(want) {
		s.Fatalf("%d outcomes for %d items", len(outcomes), len(want))
	}
	for i, outcome := range outcomes {
		if !errors.Is(outcome.Err, want[i]) && (outcome.Err == nil || !errors.Is(want[i], errAny)) {
			s.Errorf("item %d: error %v, want %v", i, outcome.Err, want[i])
		}
	}
}

// newTag returns a source tag with an id of its own.
func (s *suite) newTag(of series.Type) series.Tag {
	s.points++
	tag := series.Tag{
		ID:   series.NewTagID("3d792d9c-d1bd-11e5-80c2-000c2908d5b2", s.points),
		Name: fmt.Sprint("FI-", s.points), Server: "PISRV01", Description: "Feed flow", Unit: "m³/h", Type: of, Span: 100,
	}
	if of == series.Digital {
		tag.Step, tag.DigitalSet = true, "Modes"
		tag.States = []series.DigitalState{{Code: 0, Name: "Manual"}, {Code: 1, Name: "Auto"}, {Code: 2, Name: "Cascade"}}
	}
	return tag
}

func (s *suite) compile(spec mapping.Spec) *mapping.Mapper {
	s.Helper()
	mapper, faults := mapping.Compile(spec, s.Rules)
	if len(faults) > 0 {
		s.Fatalf("mapping: %v", faults)
	}
	return mapper
}

func (s *suite) mapped(mapper *mapping.Mapper, tag series.Tag) plan.Object {
	s.Helper()
	d := mapper.Map(&tag)
	if d.Fault != "" {
		s.Fatalf("map %q: %s", tag.Name, d.Fault)
	}
	object := plan.Object{
		Kind: plan.Tag, SourceID: string(tag.ID), Name: tag.Name, SourceType: string(tag.Type),
		Key: d.Key, Type: d.Types[0], Properties: d.Properties,
	}
	if s.Rules.NeedsStates {
		object.States = tag.States
	}
	return object
}

// newObjects returns n tags under the default mapping.
func (s *suite) newObjects(n int, of series.Type) []plan.Object {
	s.Helper()
	mapper, objects := s.compile(mapping.Spec{}), make([]plan.Object, n)
	for i := range objects {
		objects[i] = s.mapped(mapper, s.newTag(of))
	}
	return objects
}

func (s *suite) create(objects ...plan.Object) []connector.Target {
	s.Helper()
	outcomes, err := s.Destination.Create(s.Context(), objects)
	s.Succeed(outcomes, err)
	targets := make([]connector.Target, len(objects))
	for i, o := range objects {
		targets[i] = connector.Target{ID: outcomes[i].ID, Type: o.Type, SourceType: series.Type(o.SourceType)}
	}
	return targets
}

func emptyCalls(s *suite) {
	d, ctx := s.Destination, s.Context()
	s.Succeed(d.Create(ctx, nil))
	s.Succeed(d.Update(ctx, nil))
	if found := len(s.byID()) + len(s.match()); found > 0 {
		s.Errorf("%d tags found without being asked for", found)
	}
	s.pages(0)(d.Read(ctx, nil, new(series.Column)))
	s.pages(0)(d.Latest(ctx, nil, at(0), 1, new(series.Column)))
	idle := []connector.Item{{Target: s.create(s.newObjects(1, series.Float64)...)[0]}}
	for _, items := range [][]connector.Item{nil, idle} {
		s.Succeed(d.Write(ctx, items))
		s.Succeed(d.Withdraw(ctx, items))
	}
}

func cancellation(s *suite) {
	d, objects := s.Destination, s.newObjects(2, series.Float64)
	target := s.create(objects[0])[0]
	s.write(target, number(0, 1))
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	errs := map[string]error{"Connect": d.Connect(ctx)}
	_, errs["ByID"] = d.ByID(ctx, []string{target.ID}, nil)
	_, errs["Match"] = d.Match(ctx, s.Rules.Key.Name, []string{objects[0].Key}, nil)
	_, errs["Create"] = d.Create(ctx, objects[1:])
	_, errs["Update"] = d.Update(ctx, []plan.Change{{Object: objects[1], DestinationID: target.ID, SetMark: true}})
	_, errs["Write"] = d.Write(ctx, []connector.Item{s.item(target, number(1, 2))})
	_, errs["Withdraw"] = d.Withdraw(ctx, []connector.Item{s.item(target, number(0, 1))})
	_, errs["Read"] = d.Read(ctx, s.queries(1, target), new(series.Column))
	_, errs["Latest"] = d.Latest(ctx, []connector.Target{target}, at(1), 1, new(series.Column))
	for call, err := range errs {
		if !errors.Is(err, context.Canceled) {
			s.Errorf("%s: error %v, want the context's", call, err)
		}
	}
	s.holdsTag(s.byID(target.ID)[target.ID], objects[0])
	if found := s.match(objects[1].Key); len(found) > 0 {
		s.Errorf("a cancelled Create made %v", found)
	}
	s.holds(target, number(0, 1))
}
