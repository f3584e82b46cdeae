package assets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// catalog finds a model's definitions by the names that refer to them.
type catalog struct {
	named map[definitionName]*series.Asset
	// abbreviated holds the units, whose abbreviations tell case apart. A canonical unit is part of its class, and found as that.
	abbreviated map[string]*series.Asset
}

type definitionName struct {
	kind series.AssetKind
	name string
}

func isCanonical(a *series.Asset) bool {
	return a.Kind == series.Unit && strings.EqualFold(a.Name, a.Parent.Fields[series.FieldCanonicalUnit])
}

func newCatalog(model series.AssetModel) catalog {
	c := catalog{map[definitionName]*series.Asset{}, map[string]*series.Asset{}}
	for _, class := range model.Server.Children {
		for _, unit := range class.Children {
			if found := unit; class.Kind == series.UnitClass {
				if isCanonical(unit) {
					found = class
				}
				c.named[definitionName{series.Unit, series.Fold(unit.Name)}], c.abbreviated[unit.Fields[series.FieldAbbreviation]] = found, found
			}
		}
	}
	if model.Database != nil {
		for _, a := range model.Database.Children {
			if isDefinition(a.Kind) {
				c.named[definitionName{a.Kind, series.Fold(a.Name)}] = a
			}
		}
	}
	return c
}

// referredKind returns the kind of definition that a field names, or nothing.
func referredKind(holder series.AssetKind, field string) series.AssetKind {
	switch field {
	case series.FieldTemplate, series.FieldBase:
		return series.ElementTemplate
	case series.FieldSet:
		return series.EnumerationSet
	case series.FieldUnit:
		return series.Unit
	case series.FieldCategories:
		switch holder {
		case series.Table:
			return series.TableCategory
		case series.Attribute, series.AttributeTemplate:
			return series.AttributeCategory
		}
		return series.ElementCategory
	}
	return ""
}

var (
	tablePattern = regexp.MustCompile(`(?i)\bFROM\s+(?:\[([^\]]+)\]|([^\s;]+))`)
	unitPattern  = regexp.MustCompile(`(?i)\bUOM=([^;\]]+)`)
)

// uses returns the definitions that an asset names itself, in a fixed order.
func (c catalog) uses(a *series.Asset) (used []*series.Asset) {
	find := func(kind series.AssetKind, name string) {
		if found := c.named[definitionName{kind, series.Fold(name)}]; found != nil {
			used = append(used, found)
		}
	}
	for _, field := range []string{series.FieldTemplate, series.FieldBase, series.FieldSet, series.FieldUnit, series.FieldCategories} {
		for _, name := range a.List(field) {
			find(referredKind(a.Kind, field), name)
		}
	}
	abbreviations := a.List(series.FieldReferenceUnit)
	if config := a.Fields[series.FieldConfig]; a.Fields[series.FieldPlugIn] == "Table Lookup" {
		for _, match := range tablePattern.FindAllStringSubmatch(config, -1) {
			find(series.Table, match[1]+match[2])
		}
	} else if strings.Contains(config, "=") {
		for _, match := range unitPattern.FindAllStringSubmatch(config, -1) {
			abbreviations = append(abbreviations, strings.TrimSpace(match[1]))
		}
	}
	for _, abbreviation := range abbreviations {
		if unit := c.abbreviated[abbreviation]; unit != nil {
			used = append(used, unit)
		} else {
			find(series.Unit, abbreviation)
		}
	}
	return used
}

// addUsed adds the ids of the definitions that an asset needs, however indirectly.
func (c catalog) addUsed(a *series.Asset, used map[string]bool) {
	for _, definition := range c.uses(a) {
		if used[definition.ID] {
			continue
		}
		if used[definition.ID] = true; definition.Kind == series.Unit {
			used[definition.Parent.ID] = true
		}
		for part := range definition.All() {
			if part == definition || part.Kind != series.Unit {
				c.addUsed(part, used)
			}
		}
	}
}

// groupOf returns the template or enumeration set that an asset is part of, or else the asset.
func groupOf(a *series.Asset) *series.Asset {
	if a.Kind == series.AttributeTemplate || a.Kind == series.EnumerationValue {
		return a.Owner()
	}
	return a
}

// inScope returns the assets of a model that a sync copies, parents first: the branch, its event frames, and the
// definitions that those need. A whole database brings all of its own, and of the server's units those in use.
func inScope(model series.AssetModel, c catalog) []*series.Asset {
	whole := model.Root == model.Database
	content := slices.DeleteFunc(slices.Collect(model.Root.All()), func(a *series.Asset) bool { return a == model.Database })
	if !whole {
		inBranch := map[string]bool{}
		for _, a := range content {
			inBranch[a.ID] = a.Kind == series.Element
		}
		for _, frame := range model.Database.Children {
			if slices.ContainsFunc(frame.List(series.FieldElements), func(id string) bool { return inBranch[id] }) {
				content = slices.AppendSeq(content, frame.All())
			}
		}
	}
	used := map[string]bool{}
	for _, a := range content {
		c.addUsed(a, used)
	}
	var definitions []*series.Asset
	for a := range model.Server.All() {
		ofServer := a.Kind == series.UnitClass || a.Kind == series.Unit
		if (ofServer || (!whole && isDefinition(a.Kind))) && used[groupOf(a).ID] {
			definitions = append(definitions, a)
		}
	}
	return append(definitions, content...)
}
