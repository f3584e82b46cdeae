package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// markBytes is the most that a mark adds to a tag's metadata.
const markBytes = len(MarkKey) + len("00000000-0000-0000-0000-000000000000/2147483647")

// Mapper is a compiled mapping.
type Mapper struct {
	rules       *Rules
	key         Template
	keyTemplate string
	matches     []field
	properties  []field
	metadata    []field
	watched     []string
}

type field struct {
	Property
	template Template
}

// Match is one way to find an existing destination tag.
type Match struct{ Property, Value string }

// Definition is a destination tag as the destination would hold it.
type Definition struct {
	Key string
	// Matches starts with the key, if that is legal.
	Matches []Match
	// Types are the destination types that fit. A new tag gets the first.
	Types      []string
	Properties map[string]string
	// Cut names the properties that were shortened to fit.
	Cut []string
	// Fault says why no such tag can be made.
	Fault string
}

// Watched returns the properties that are kept in sync, sorted.
func (m *Mapper) Watched() []string { return m.watched }

// KeyTemplate returns the key's template as it was written.
func (m *Mapper) KeyTemplate() string { return m.keyTemplate }

func (m *Mapper) parts() []part {
	parts := slices.Clone(m.key)
	for _, f := range slices.Concat(m.matches, m.properties, m.metadata) {
		parts = append(parts, f.template...)
	}
	return parts
}

// NeedsStates reports whether Tag.States must be loaded.
func (m *Mapper) NeedsStates() bool {
	return m.rules.NeedsStates || slices.ContainsFunc(m.parts(), func(p part) bool { return p.token == statesToken })
}

// NeedsUsage reports whether a token tells of an element or attribute.
func (m *Mapper) NeedsUsage() bool { return slices.ContainsFunc(m.parts(), part.needsUsage) }

// Attributes returns the names that Tag.Attributes must hold.
func (m *Mapper) Attributes() (names []string) {
	for _, p := range m.parts() {
		if p.attribute != "" && !slices.Contains(names, p.attribute) {
			names = append(names, p.attribute)
		}
	}
	return names
}

// Identify renders only what finds a tag at the destination.
func (m *Mapper) Identify(tag *series.Tag) (d Definition) {
	r := m.rules
	key, fault := r.Key.normalize(m.key.Render(tag))
	switch d.Key = key; {
	case tag.Usage == nil && slices.ContainsFunc(m.key, part.needsUsage):
		d.Fault = "its key has an element or attribute token, but no query finds it by asset; select it in another pattern, or change mapping.key"
	case strings.TrimSpace(key) == "" && fault == "":
		d.Fault = "its key is empty; use a token that this tag has in mapping.key"
	case fault != "":
		d.Fault = fmt.Sprintf("its key is not legal on %s: %s; change mapping.key, for example with a replace filter", r.Destination, fault)
	case !r.Key.holds(key):
		// A cut key could collide with another tag's.
		d.Fault = fmt.Sprintf("its key is longer than %d characters; use a shorter mapping.key, such as one with [tag.id]", r.Key.MaxLength)
	default:
		d.Matches = []Match{{r.Key.Name, key}}
	}
	for _, f := range m.matches {
		if value, fault := f.normalize(f.template.Render(tag)); value != "" && fault == "" && f.holds(value) {
			d.Matches = append(d.Matches, Match{f.Name, value})
		}
	}
	return d
}

// Map renders a tag. It applies the destination's limits here, so that what is
// compared later equals what was written.
func (m *Mapper) Map(tag *series.Tag) Definition {
	d := m.Identify(tag)
	d.Properties = make(map[string]string, len(m.properties)+len(m.metadata))
	if d.Types = m.rules.Types[tag.Type]; d.Types == nil {
		d.Fault = fmt.Sprintf("%s cannot hold tags of type %q", m.rules.Destination, tag.Type)
	}
	for i := range m.properties {
		f := &m.properties[i]
		value, fault := f.normalize(f.template.Render(tag))
		if fault != "" {
			d.Fault = fmt.Sprintf("its %s cannot be written: %s", f.Name, fault)
		} else if f.Values != nil && !slices.Contains(f.Values, value) {
			d.Fault = fmt.Sprintf("%s would be %q, but must be %s", f.Name, value, strings.Join(f.Values, " or "))
		}
		d.set(f.Name, value, f.cut(value))
	}
	m.mapMetadata(tag, &d)
	return d
}

// mapMetadata gives the room to the shortest values first, so that one long text spoils no other.
func (m *Mapper) mapMetadata(tag *series.Tag, d *Definition) {
	if len(m.metadata) == 0 {
		return
	}
	entries := make([]Match, len(m.metadata))
	for i, f := range m.metadata {
		entries[i] = Match{f.Name, f.template.Render(tag)}
	}
	slices.SortStableFunc(entries, func(a, b Match) int { return cmp.Compare(len(a.Value), len(b.Value)) })
	room := m.rules.Metadata.TotalBytes - markBytes
	for _, e := range entries {
		keyBytes := len(e.Property) - len(MetadataPrefix)
		kept := CutBytes(e.Value, max(room-keyBytes, 0))
		if d.set(e.Property, e.Value, kept); kept != "" {
			room -= keyBytes + len(kept)
		}
	}
}

func (d *Definition) set(name, whole, kept string) {
	if kept != whole {
		d.Cut = append(d.Cut, name)
	}
	if kept != "" {
		d.Properties[name] = kept
	}
}

// normalize leaves a value that cannot be held as it is, for messages to show.
func (p *Property) normalize(value string) (held, fault string) {
	if p.Normalize == nil {
		return value, ""
	}
	if held, fault = p.Normalize(value); fault != "" {
		return value, fault
	}
	return held, ""
}

func (p *Property) holds(text string) bool { return len(p.cut(text)) == len(text) }

func (p *Property) cut(text string) string {
	if p.MaxLength == 0 || len(text) <= p.MaxLength {
		return text
	}
	units := 0
	for i, r := range text {
		if units += utf16.RuneLen(r); units > p.MaxLength {
			return text[:i]
		}
	}
	return text
}

// CutBytes shortens text to at most limit bytes, between characters.
func CutBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
