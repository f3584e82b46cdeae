package assets

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// fieldParent stands for an element's parent among its fields.
	fieldParent = "parent"
	// largestTable is the most that PI Web API takes in one request, and rows cannot be sent in parts.
	largestTable = 4<<20 - 1
)

// describe works out the fields that an item should have, and those that its copy has, in one form. A field
// that cannot be known or written is the same in both.
func (s *survey) describe(it *item) {
	a := it.source
	switch {
	case it.container:
		it.want = map[string]string{series.FieldName: a.Name}
		it.have = it.want
		return
	case it.templated():
		s.describeOverrides(it)
	default:
		it.want = s.shown(a, s.links(it))
		if it.copy != nil {
			s.describeCopy(it)
		}
	}
	if namesPointsItself(a) {
		config, rewritten := s.Targets.configOf(a)
		if it.want[series.FieldConfig] = config; !rewritten && len(s.Sync.Patterns) > 0 {
			s.unpaired = append(s.unpaired, it.name+": "+a.Points[0].Path())
		}
		if have := it.have[series.FieldConfig]; strings.EqualFold(have, config) || strings.EqualFold(have, readAtDestination(it, config)) {
			it.have[series.FieldConfig] = config
		}
	}
	if len(a.Fields[series.FieldRows]) > largestTable {
		it.fault = "its rows exceed the 4 MB that PI Web API takes in one request; copy it with PI System Explorer"
	}
	s.ignoreUnknown(it)
}

func (s *survey) shown(a *series.Asset, elements []*item) map[string]string {
	fields := map[string]string{}
	if a.Kind == series.ElementLink {
		return fields
	}
	maps.Copy(fields, a.Fields)
	fields[series.FieldName] = a.Name
	if rows := fields[series.FieldRows]; rows != "" {
		fields[series.FieldRows] = rowsInBrief(rows)
	}
	delete(fields, series.FieldElements)
	for _, element := range elements {
		fields[series.FieldElements] = strings.TrimPrefix(fields[series.FieldElements]+series.ListSeparator+element.key, series.ListSeparator)
	}
	return fields
}

// rowsInBrief stands for a table's content in plans and in the audit trail.
func rowsInBrief(rows string) string {
	var data struct{ Rows []json.RawMessage }
	_ = json.Unmarshal([]byte(rows), &data) // the connector has encoded it
	return fmt.Sprintf("%d rows (%s)", len(data.Rows), api.Hash(rows)[:12])
}

// describeCopy shows a reference to what this run renames by its new name, since AF keeps those in step itself.
func (s *survey) describeCopy(it *item) {
	var elements []*item
	for _, id := range it.copy.List(series.FieldElements) {
		if element := s.taken[s.copies[id]]; element != nil {
			elements = append(elements, element)
		}
	}
	it.have = s.shown(it.copy, elements)
	for field := range it.have {
		if kind := referredKind(it.copy.Kind, field); kind != "" {
			names := it.copy.List(field)
			for i, name := range names {
				if renamed := s.taken[s.theirs.named[definitionName{kind, series.Fold(name)}]]; renamed != nil && renamed.source.Kind == kind {
					names[i] = renamed.source.Name
				}
			}
			slices.Sort(names)
			it.have[field] = strings.Join(names, series.ListSeparator)
		}
	}
	if it.source.Kind == series.Element && it.copy.Parent != it.parent.copy {
		it.have[fieldParent], it.want[fieldParent] = it.copy.Parent.Path, it.parent.key
	}
}

func (s *survey) ignoreUnknown(it *item) {
	ignore := func(field string) {
		delete(it.want, field)
		delete(it.have, field)
	}
	if it.want[series.FieldValue] == "" || (it.source.Kind == series.Attribute && it.source.Fields[series.FieldPlugIn] != "") {
		ignore(series.FieldValue)
	}
	// A description does not change what a shared unit or category means.
	if kind := it.source.Kind; it.copy != nil && !s.created(it) && !s.ownsAll() && isDefinition(kind) && (strings.HasSuffix(string(kind), "category") || strings.HasPrefix(string(kind), "unit")) {
		ignore(series.FieldDescription)
	}
	if !it.source.Unread {
		return
	}
	switch a := it.source; {
	case a.Kind == series.Table:
		ignore(series.FieldRows)
	case a.NamesPoints() && it.copy != nil:
		ignore(series.FieldConfig)
	case a.Fields[series.FieldPlugIn] != "" && !a.NamesPoints():
		return
	}
	s.unread = append(s.unread, it.name)
}

func (it *item) edits(field string) bool { return it.want[field] != it.have[field] }

// differences returns the fields in which an item's copy differs, sorted.
func (it *item) differences() (fields []string) {
	for _, side := range []map[string]string{it.want, it.have} {
		for field := range side {
			if it.edits(field) && !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	slices.Sort(fields)
	return fields
}

// overrides reports whether a templated attribute has, on either side, anything that its template does not give it.
func (it *item) overrides() bool {
	return len(it.want) > 0 || slices.ContainsFunc(overridable, func(field string) bool {
		own := it.source.Fields[field]
		return own != it.source.Template.Fields[field] && (own != "" || field != series.FieldValue)
	})
}

// written returns the fields that a change sends.
func (it *item) written(edited []string) map[string]string {
	fields := map[string]string{}
	for _, field := range edited {
		fields[field] = it.want[field]
	}
	// Setting a data reference resets its settings.
	if _, ok := fields[series.FieldPlugIn]; ok {
		if config, rewritten := it.want[series.FieldConfig]; rewritten {
			fields[series.FieldConfig] = config
		} else {
			fields[series.FieldConfig] = it.source.Fields[series.FieldConfig]
		}
	}
	if fields[series.FieldRows] != "" {
		fields[series.FieldRows] = it.source.Fields[series.FieldRows]
	}
	if it.aside {
		fields[series.FieldName] = it.source.Name
	}
	delete(fields, fieldParent)
	return fields
}
