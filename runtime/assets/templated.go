package assets

import (
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// overridable is what an attribute can have otherwise than its template.
var overridable = []string{series.FieldPlugIn, series.FieldConfig, series.FieldExcluded, series.FieldValue}

// renamedByTemplate returns the name that a destination's attribute takes when this run renames its template, if it does.
func (s *survey) renamedByTemplate(a *series.Asset) (name string, renamed bool) {
	template := s.taken[a.Template]
	if a.Kind != series.Attribute || template == nil || series.Fold(template.source.Name) == series.Fold(a.Name) {
		return "", false
	}
	return template.source.Name, true
}

// comingInto returns the attributes that have a templated item's place once the templates are written.
func (s *survey) comingInto(it *item) []*series.Asset {
	if s.renamedTo == nil {
		s.renamedTo = map[spot][]*series.Asset{}
		for a := range s.destination.Server.All() {
			if name, renamed := s.renamedByTemplate(a); renamed {
				at := spotOf(a.Parent, a, name, "")
				s.renamedTo[at] = append(s.renamedTo[at], a)
			}
		}
	}
	coming := slices.Clone(s.renamedTo[spotOf(it.parent.copy, it.source, it.source.Name, "")])
	for _, a := range s.occupants(it, it.source.Name) {
		if _, leaves := s.renamedByTemplate(a); !leaves {
			coming = append(coming, a)
		}
	}
	return coming
}

// formerSelf returns the copy that a templated item had while it was its element's own, if that can take the item's name.
func (s *survey) formerSelf(it *item) *series.Asset {
	pair := s.pairs[it.source.ID]
	if pair == nil || !s.allowed.Update || s.occupants(it, it.source.Name) != nil {
		return nil
	}
	if a := s.copies[pair.DestinationID]; a != nil && a.Parent == it.parent.copy {
		return a
	}
	return nil
}

// describeOverrides compares a templated attribute with what its copy will have once this run has written the templates.
func (s *survey) describeOverrides(it *item) {
	it.want, it.have = map[string]string{}, map[string]string{}
	// A template takes over only the attribute of its name.
	if c := it.copy; c != nil && c.Template == nil && !strings.EqualFold(c.Name, it.source.Name) {
		it.want[series.FieldName], it.have[series.FieldName] = it.source.Name, c.Name
	}
	for _, field := range overridable {
		want, outcomes := it.source.Fields[field], s.outcomes(it, field)
		if i := slices.IndexFunc(outcomes, func(have string) bool { return have != want }); field == series.FieldConfig && namesPointsItself(it.source) {
			it.want[field], it.have[field] = want, s.pointsNamed(it)
		} else if i >= 0 {
			it.want[field], it.have[field] = want, outcomes[i]
		}
	}
}

// pointsNamed is empty where the attribute may be made anew. A template's reference could resolve to any tag of the destination, so each attribute gets its own.
func (s *survey) pointsNamed(it *item) string {
	if it.copy == nil || s.rebinds(it) {
		return ""
	}
	return it.copy.Fields[series.FieldConfig]
}

// rebinds reports whether this run puts a copy under another attribute template, which may keep its settings or make it anew.
func (s *survey) rebinds(it *item) bool {
	if template := s.bySource[it.source.Template.ID]; !s.allowed.Update || template.fault != "" || (template.copy != nil && template.copy == it.copy.Template) {
		return false
	}
	owner := it.source.Owner()
	return !slices.ContainsFunc(append(owner.Lineage(), owner), func(a *series.Asset) bool { return s.bySource[a.ID].fault != "" })
}

// outcomes returns what a field of a templated attribute may come to if it is not written. The API does
// not tell whether a setting that equals the template's is the attribute's own, and so stays when the template changes.
func (s *survey) outcomes(it *item, field string) []string {
	c, template := it.copy, s.bySource[it.source.Template.ID]
	inherited := template.source.Fields[field]
	switch {
	case c == nil:
		return []string{inherited}
	case s.rebinds(it):
		return []string{c.Fields[field], inherited}
	case c.Template == nil || c.Fields[field] != c.Template.Fields[field] || (field == series.FieldConfig && namesPointsItself(c)):
		return []string{c.Fields[field]}
	case template.fault == "" && s.allowed.Update:
		return []string{c.Fields[field], inherited}
	case it.source.Fields[field] == inherited:
		// Both follow their templates, and it is those that differ.
		return nil
	}
	return []string{c.Fields[field]}
}

// changesLineage reports whether this run changes the templates behind an element or event frame.
func (s *survey) changesLineage(a *series.Asset) bool {
	return s.changesTemplate(a) || slices.ContainsFunc(a.Lineage(), func(template *series.Asset) bool {
		return s.taken[template] != nil && s.taken[template].edits(series.FieldBase)
	})
}

// guardOwnAttributes keeps the attributes that have no template from being taken over by one in passing. Templates are
// written before elements and deleted after them, so for a while an element has attributes that it has neither before nor after.
func (s *survey) guardOwnAttributes() {
	passing, own := map[string]bool{}, map[string]bool{}
	for _, it := range s.items {
		switch name := series.Fold(it.source.Name); {
		case it.source.Kind == series.Attribute && !it.templated():
			own[name] = true
		case it.source.Kind != series.AttributeTemplate:
		case it.copy == nil:
			passing[name] = true
		case it.edits(series.FieldName):
			passing[name], passing[series.Fold(it.copy.Name)] = true, true
		}
	}
	for a := range s.doomed {
		if name := series.Fold(a.Name); a.Kind == series.AttributeTemplate {
			if passing[name] = true; own[name] {
				s.stepAside(a)
			}
		}
	}
	for a := range s.destination.Server.All() {
		if a.Kind != series.Attribute {
			continue
		}
		switch it := s.taken[a]; {
		case a.Template != nil:
			s.guardRename(a)
		case !passing[series.Fold(a.Name)]:
		case s.doomed[a] != nil:
			s.stepAside(a)
		case it != nil && !it.templated() && s.allowed.Update && (it.edits(series.FieldName) || s.changesLineage(a.Owner())):
			if it.aside = true; !it.edits(series.FieldName) {
				it.have[series.FieldName] = passingName(a.ID)
			}
		}
	}
}

// guardRename makes a conflict of an attribute template's new name, where it would displace an attribute that is to stay.
func (s *survey) guardRename(a *series.Asset) {
	name, renamed := s.renamedByTemplate(a)
	if !renamed {
		return
	}
	for _, other := range s.spots[spotOf(a.Parent, a, name, "")] {
		if template := s.taken[a.Template]; other.Template == nil && s.taken[other] == nil && s.doomed[other] == nil && template.fault == "" {
			template.fault = inTheWay(other)
		}
	}
}
