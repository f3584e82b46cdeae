package assets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Targets holds the destination's tag for each source point that the sync's patterns feed. The zero value has none.
type Targets struct {
	byID   map[series.TagID]series.PointName
	byPath map[string]series.PointName
}

// Add records a pair, unless an earlier one has its point.
func (t *Targets) Add(source, destination series.PointName) {
	if t.byID == nil {
		t.byID, t.byPath = map[series.TagID]series.PointName{}, map[string]series.PointName{}
	}
	if _, taken := t.byID[source.ID]; !taken {
		t.byID[source.ID], t.byPath[series.Fold(source.Path())] = destination, destination
	}
}

// keys returns the destination's tags, sorted.
func (t *Targets) keys() (keys []string) {
	for _, tag := range t.byID {
		if tag.Name != "" {
			keys = append(keys, tag.Name)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// of returns the tag for a point. One that AF knows by id has no other pair, whatever its name once belonged to.
func (t *Targets) of(point series.PointName) (series.PointName, bool) {
	if point.ID != "" {
		target, ok := t.byID[point.ID]
		return target, ok
	}
	target, ok := t.byPath[series.Fold(point.Path())]
	return target, ok
}

// configOf returns an attribute's config string for the destination, and whether it names the destination's tags.
// An array has one archive, so it is rewritten only if all its points can be.
func (t *Targets) configOf(a *series.Asset) (config string, rewritten bool) {
	targets := slices.Clone(a.Points)
	for i, point := range a.Points {
		target, ok := t.of(point)
		if targets[i] = target; !ok || target.Archive != targets[0].Archive {
			return a.Fields[series.FieldConfig], false
		}
	}
	return a.ConfigWith(targets), true
}

var ancestorParameter = regexp.MustCompile(`(?i)%(\.\.\\)+Element%`)

// readAtDestination allows for the ancestors of a top element, which give no text at the source, and give some under the destination's path.
func readAtDestination(attribute *item, config string) string {
	return ancestorParameter.ReplaceAllStringFunc(config, func(parameter string) string {
		at := attribute
		for at.source.Kind == series.Attribute {
			at = at.parent
		}
		for up := strings.Count(parameter, `\`); up > 0 && at.source.Kind == series.Element; up-- {
			at = at.parent
		}
		if at.source.Kind != series.Element {
			return parameter
		}
		return at.source.Name
	})
}

// namesPointsItself tells the attributes whose config string is rewritten.
func namesPointsItself(a *series.Asset) bool { return len(a.Points) > 0 && !a.Indirect }
