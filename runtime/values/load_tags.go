package values

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// The metadata in which the default mappings describe a source tag.
const (
	typeMetadata   = mapping.MetadataPrefix + "pointtype"
	statesMetadata = mapping.MetadataPrefix + "digitalstates"
)

// widestFirst orders the types so that the first which a tag can hold is the one that it was made for.
var widestFirst = []series.Type{series.Float64, series.Float32, series.Int32, series.Int16, series.String, series.Digital, series.Timestamp, series.Blob, series.Float16}

// loadTag is a tag that rows are meant for.
type loadTag struct {
	plan.Existing
	target connector.Target
	// origin is the source tag that it was made for, if any.
	origin series.TagID
	// states and system hold a digital set and the system states, by folded name.
	states, system map[string]series.DigitalState
	refusal        string
}

// Tags returns the tag that each name stands for: the one with that key, or else the only one with that name.
func (l *Load) Tags(ctx context.Context, names []string) ([]api.LoadTag, error) {
	properties := []string{l.Rules.Key.Name}
	for _, p := range l.Rules.Properties {
		if p.Searchable && strings.EqualFold(p.Name, "name") {
			properties = append(properties, p.Name)
		}
	}
	tags, err := l.find(ctx, names, properties...)
	shown := make([]api.LoadTag, len(tags))
	for i, t := range tags {
		shown[i] = api.LoadTag{Key: t.Key, Holds: holds(t.target.SourceType), Refusal: t.refusal}
	}
	return shown, err
}

func holds(t series.Type) string {
	switch {
	case t == series.Digital:
		return api.HoldsStates
	case t == series.Timestamp:
		return api.HoldsTimes
	case t.Textual():
		return api.HoldsText
	default:
		return api.HoldsNumbers
	}
}

// find returns a tag for each name, in order.
func (l *Load) find(ctx context.Context, names []string, by ...string) ([]*loadTag, error) {
	matches, err := l.match(ctx, names, by)
	if err != nil {
		return nil, l.failed(err)
	}
	tags := make([]*loadTag, len(names))
	var ids []string
	for i, name := range names {
		switch found := matches[name]; len(found) {
		case 0:
			tags[i] = &loadTag{refusal: fmt.Sprintf("%q has no such tag, and a load creates none; correct the name, or create the tag", l.Endpoint)}
		case 1:
			tags[i], ids = &loadTag{Existing: found[0]}, append(ids, found[0].ID)
		default:
			tags[i] = &loadTag{refusal: fmt.Sprintf("%d tags have this name; give the %s instead, such as %q", len(found), l.Rules.Key.Name, found[0].Key)}
		}
	}
	pairs, err := l.Store.PairsTo(ctx, plan.Tag, l.Destination.Scope(), ids)
	if err != nil {
		return nil, fmt.Errorf("load the pairs: %w", err)
	}
	pairTo := make(map[string]store.Pair, len(pairs))
	for _, pair := range pairs {
		pairTo[pair.DestinationID] = pair
	}
	for _, t := range tags {
		if t.refusal == "" {
			l.vet(t, pairTo[t.ID])
		}
	}
	return tags, l.addStates(ctx, slices.DeleteFunc(slices.Clone(tags), func(t *loadTag) bool { return t.refusal != "" }))
}

func (l *Load) match(ctx context.Context, names, by []string) (map[string][]plan.Existing, error) {
	properties := []string{plan.MarkProperty}
	if l.Rules.Metadata != nil {
		properties = append(properties, typeMetadata, statesMetadata)
	}
	matches := map[string][]plan.Existing{}
	for _, property := range by {
		// One name that no tag can have could make a server refuse them all.
		wanted := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return matches[name] != nil || name == "" || len([]rune(name)) > l.Rules.Key.MaxLength
		})
		if len(wanted) == 0 {
			break
		}
		found, err := l.Destination.Match(ctx, property, wanted, properties)
		if err != nil {
			return nil, err
		}
		maps.Copy(matches, found)
	}
	return matches, nil
}

// vet settles what a tag holds, and refuses one that something else feeds.
func (l *Load) vet(t *loadTag, pair store.Pair) {
	types := widestFirst
	// A numeric tag's type does not show that its numbers stand for states or times.
	if made := series.Type(cmp.Or(pair.SourceType, t.Properties[typeMetadata])); made == series.Digital || made == series.Timestamp {
		types = append([]series.Type{made}, types...)
	}
	fitting := slices.IndexFunc(types, func(source series.Type) bool { return slices.Contains(l.Rules.Types[source], t.Type) })
	switch task := l.TaskOf[series.Fold(pair.FedBy)]; {
	case task != "":
		t.refusal = fmt.Sprintf("the task %q feeds this tag, and two sources never feed one; put the values in the task's source, or take the tag out of the pattern %q", task, pair.FedBy)
	case t.Mark != "" && t.Mark != pair.SourceID && !l.AllowMarked:
		t.refusal = "the tag is marked as a copy of a PI point, so another runtime may feed it; if none does, pass --allow-marked"
	case t.Properties[api.StageMode] == api.StageReference:
		t.refusal = "the tag only refers to its source, and stores no values; load into a stored tag"
	case fitting < 0:
		t.refusal = fmt.Sprintf("tagsync cannot write to a tag of type %s; load into another tag", t.Type)
	default:
		t.target, t.origin = connector.Target{ID: t.ID, Type: t.Type, SourceType: types[fitting]}, series.TagID(cmp.Or(pair.SourceID, t.Mark))
	}
}

// addStates takes the states from the destination where it keeps them, and else from the tags' sources.
func (l *Load) addStates(ctx context.Context, tags []*loadTag) error {
	if l.Archive != nil {
		return l.failed(addArchiveStates(ctx, l.Archive, tags))
	}
	var lacking []*loadTag
	for _, t := range tags {
		if t.system = standardSystemStates; t.target.SourceType != series.Digital {
			continue
		}
		if t.states = statesInMetadata(t.Properties[statesMetadata]); len(t.states) == 0 {
			lacking = append(lacking, t)
		}
	}
	if lacking == nil {
		return nil
	}
	sources, err := l.Sources(ctx)
	advice := "add an endpoint for the archive that it was copied from"
	for _, source := range sources {
		if err := addSourceStates(ctx, source, lacking); err != nil {
			advice = err.Error()
		}
		if lacking = slices.DeleteFunc(lacking, func(t *loadTag) bool { return len(t.states) > 0 }); len(lacking) == 0 {
			break
		}
	}
	for _, t := range lacking {
		t.refusal = "the tag is digital, and only its source knows its states: " + advice
	}
	return err
}

func addArchiveStates(ctx context.Context, source connector.Source, tags []*loadTag) error {
	const systemSet, setProperty = "SYSTEM", "digitalset"
	archive, err := source.Connect(ctx)
	if err != nil {
		return err
	}
	names := []string{systemSet}
	for _, t := range tags {
		names = append(names, t.Properties[setProperty])
	}
	sets, err := source.DigitalSets(ctx, archive, names)
	system := statesByName(sets[systemSet])
	for _, t := range tags {
		t.states, t.system = statesByName(sets[series.Fold(t.Properties[setProperty])]), system
	}
	return err
}

func addSourceStates(ctx context.Context, source connector.Source, tags []*loadTag) error {
	archive, err := source.Connect(ctx)
	if err != nil {
		return err
	}
	var ids []series.TagID
	for _, t := range tags {
		if t.origin.In(archive) {
			ids = append(ids, t.origin)
		}
	}
	points, err := source.ByID(ctx, archive, ids)
	if err != nil || len(points) == 0 {
		return err
	}
	setOf, names := map[series.TagID]string{}, make([]string, len(points))
	for i, point := range points {
		setOf[point.ID], names[i] = series.Fold(point.DigitalSet), point.DigitalSet
	}
	sets, err := source.DigitalSets(ctx, archive, names)
	for _, t := range tags {
		t.states = statesByName(sets[setOf[t.origin]])
	}
	return err
}

// statesInMetadata returns none for text that someone has edited, or that was cut.
func statesInMetadata(text string) map[string]series.DigitalState {
	var names map[int]string
	if json.Unmarshal([]byte(text), &names) != nil {
		return nil
	}
	var states []series.DigitalState
	for code, name := range names {
		states = append(states, series.DigitalState{Code: code, Name: name})
	}
	return statesByName(states)
}

// statesByName takes the lowest code of a name that a set has twice, as PI does.
func statesByName(states []series.DigitalState) map[string]series.DigitalState {
	byName := make(map[string]series.DigitalState, len(states))
	for _, state := range states {
		if have, twice := byName[series.Fold(state.Name)]; state.Name != "" && (!twice || state.Code < have.Code) {
			byName[series.Fold(state.Name)] = state
		}
	}
	return byName
}
