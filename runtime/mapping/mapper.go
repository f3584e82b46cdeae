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
	rules      *Rules
	key        Template
	matches    []field
	properties []field
	metadata   []field
	watched    []string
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

// NeedsStates reports whether Map reads Tag.States.
func (m *Mapper) NeedsStates() bool {
	return m.key.uses(statesToken) || slices.ContainsFunc(slices.Concat(m.matches, m.properties, m.metadata),
		func(f field) bool { return f.template.uses(statesToken) })
}

// Map renders a tag. It applies the destination's limits here, so that what is
// compared later equals what was written.
func (m *Mapper) Map(tag *series.Tag) Definition {
	r := m.rules
	d := Definition{
		Key:        m.key.Render(tag),
		Types:      r.Types[tag.Type],
		Properties: make(map[string]string, len(m.properties)+len(m.metadata)),
	}
	switch {
	case d.Types == nil:
		d.Fault = fmt.Sprintf("%s cannot hold tags of type %q", r.Destination, tag.Type)
	case strings.TrimSpace(d.Key) == "":
		d.Fault = "its key is empty; use a token that this tag has in mapping.key"
	case !r.Key.holds(d.Key):
		// A cut key could collide with another tag's.
		d.Fault = fmt.Sprintf("its key is longer than %d characters; use a shorter mapping.key, such as one with [tag.id]", r.Key.MaxLength)
	default:
		d.Matches = []Match{{r.Key.Name, d.Key}}
	}
	for _, f := range m.matches {
		if value := f.template.Render(tag); value != "" && r.Key.holds(value) {
			d.Matches = append(d.Matches, Match{f.Name, value})
		}
	}
	for _, f := range m.properties {
		value := f.template.Render(tag)
		if f.Values != nil && !slices.Contains(f.Values, value) {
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

func (p Property) holds(text string) bool { return len(p.cut(text)) == len(text) }

func (p Property) cut(text string) string {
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
