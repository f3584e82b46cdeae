package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Fault is a mistake in a Spec, with the path of the field that holds it.
type Fault struct {
	Path    []string
	Message string
}

type compiler struct{ faults []Fault }

func (c *compiler) fault(path []string, format string, args ...any) {
	c.faults = append(c.faults, Fault{path, fmt.Sprintf(format, args...)})
}

func (c *compiler) parse(text string, path ...string) Template {
	t, err := Parse(text)
	if err != nil {
		c.fault(path, "template %q: %v", CutBytes(text, 500), err)
	}
	return t
}

// Check finds the mistakes that do not depend on the kind of destination.
func Check(s Spec) []Fault {
	var c compiler
	count := len(s.Properties) + len(s.Metadata)
	for _, texts := range s.AdditionalMatches {
		count += len(texts)
	}
	if count > mostTemplates {
		c.fault(nil, "it has %d templates; use at most %d", count, mostTemplates)
		return c.faults
	}
	if s.Key != nil {
		if c.parse(*s.Key, "key"); strings.TrimSpace(*s.Key) == "" {
			c.fault([]string{"key"}, "the key cannot be empty; leave it out to use the destination's default")
		}
	}
	for _, property := range slices.Sorted(maps.Keys(s.AdditionalMatches)) {
		for i, text := range s.AdditionalMatches[property] {
			c.parse(text, "additional_matches", property, strconv.Itoa(i))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		c.parse(s.Properties[name], "properties", name)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Metadata)) {
		c.parse(s.Metadata[key], "metadata", key)
	}
	return c.faults
}

// Compile checks s against a destination's rules. The Mapper is usable only without faults.
func Compile(s Spec, r *Rules) (*Mapper, []Fault) {
	if faults := Check(s); len(faults) > 0 {
		return nil, faults
	}
	s = s.WithDefaults(r)
	var c compiler
	m := &Mapper{rules: r, key: c.parse(*s.Key), keyTemplate: *s.Key}
	for _, property := range slices.Sorted(maps.Keys(s.AdditionalMatches)) {
		searched, known := r.property(property)
		if property == r.Key.Name {
			searched = r.Key
		} else if !known || (!searched.Searchable && !searched.SearchOnly) {
			c.fault([]string{"additional_matches", property}, "%s tags cannot be found by %q; use %s", r.Destination, property,
				strings.Join(append([]string{r.Key.Name}, r.names(func(p Property) bool { return p.Searchable || p.SearchOnly })...), " or "))
		}
		for _, text := range s.AdditionalMatches[property] {
			m.matches = append(m.matches, field{searched, c.parse(text)})
		}
	}
	before := len(c.faults)
	m.properties = c.properties(s.Properties, r)
	m.metadata = c.metadata(s.Metadata, r)
	// A field that was refused would be reported again, as not mapped.
	if len(c.faults) == before {
		m.watched = c.watched(s.KeepInSync, slices.Concat(m.properties, m.metadata), r)
	}
	return m, c.faults
}

func (c *compiler) properties(templates map[string]string, r *Rules) (fields []field) {
	mappable := strings.Join(r.names(func(p Property) bool { return !p.SearchOnly }), ", ")
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		property, known := r.property(name)
		switch path := []string{"properties", name}; {
		case name == r.Key.Name:
			c.fault(path, "%s is the key of a %s tag; set it with mapping.key", name, r.Destination)
		case !known:
			c.fault(path, "%s tags have no property %q; use one of %s", r.Destination, name, mappable)
		case property.SearchOnly:
			c.fault(path, "%s tags can be found by %s, in additional_matches, but it cannot be written; use one of %s", r.Destination, name, mappable)
		default:
			fields = append(fields, field{property, c.parse(templates[name])})
		}
	}
	for _, property := range r.Properties {
		if _, mapped := templates[property.Name]; !mapped && property.Derived != "" {
			fields = append(fields, field{property, c.parse(property.Derived)})
		}
	}
	return fields
}

func (c *compiler) metadata(templates map[string]string, r *Rules) (fields []field) {
	if len(templates) == 0 {
		return nil
	}
	if r.Metadata == nil {
		c.fault([]string{"metadata"}, "%s tags have no metadata; remove it, or map one of their properties: %s", r.Destination,
			strings.Join(r.names(func(p Property) bool { return !p.SearchOnly }), ", "))
		return nil
	}
	if len(templates) >= r.Metadata.Pairs {
		c.fault([]string{"metadata"}, "%s tags hold at most %d metadata keys beside %s; remove some", r.Destination, r.Metadata.Pairs-1, MarkKey)
	}
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		folded := strings.ToLower(key)
		switch path := []string{"metadata", key}; {
		case key == "" || len(key) > r.Metadata.KeyBytes:
			c.fault(path, "a metadata key must be 1 to %d bytes long", r.Metadata.KeyBytes)
		case folded == MarkKey:
			c.fault(path, "%s is where tagsync records a tag's source; choose another key", MarkKey)
		case seen[folded] != "":
			c.fault(path, "the metadata keys %q and %q differ only in case; keep one", seen[folded], key)
		}
		seen[folded] = key
		fields = append(fields, field{Property{Name: MetadataPrefix + key}, c.parse(templates[key])})
	}
	return fields
}

func (c *compiler) watched(keepInSync []string, fields []field, r *Rules) []string {
	var mapped, fixed []string
	for _, f := range fields {
		if f.Fixed {
			fixed = append(fixed, f.Name)
		} else {
			mapped = append(mapped, f.Name)
		}
	}
	if keepInSync == nil {
		// Where a mark takes a request for each tag, so does the metadata that holds it.
		keepInSync = slices.DeleteFunc(slices.Clone(mapped), func(name string) bool { return r.CostlyMarks && strings.HasPrefix(name, MetadataPrefix) })
	}
	for i, name := range keepInSync {
		switch path := []string{"keep_in_sync", strconv.Itoa(i)}; {
		case name == r.Key.Name || name == "key":
			c.fault(path, "the key cannot be kept in sync, because a pair keeps the key it was made with; remove %q", name)
		case slices.Contains(fixed, name):
			c.fault(path, "%s is set when a %s tag is created, and cannot be kept in sync; use one of %s", name, r.Destination, strings.Join(mapped, ", "))
		case !slices.Contains(mapped, name):
			c.fault(path, "%q is not mapped; map it, or use one of %s", name, strings.Join(mapped, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keepInSync)))
}
