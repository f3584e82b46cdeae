package mapping

import (
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// MetadataPrefix turns a metadata key into a property name.
const MetadataPrefix = "metadata."

// MarkKey is the metadata key that names a destination tag's source.
const MarkKey = "tagsync_source"

// Spec is a mapping as the user wrote it. A nil field takes the destination's default.
type Spec struct {
	Key               *string             `json:"key,omitzero" doc:"Template for the destination tag's unique key. A pair keeps the key it was made with; see on_key_change. Default: pi:[tag.name] on CDF, PI_[tag.servername]_[tag.id] on CDS, and [tag.name] on PI and stage."`
	AdditionalMatches map[string][]string `json:"additional_matches,omitzero" doc:"Further templates that find an existing destination tag when the key finds none, by the key's or another searchable property, and in order. Default: none."`
	Properties        map[string]string   `json:"properties,omitzero" doc:"Templates for the destination tag's properties. Properties that are not mapped are never touched. Default: the destination's own, which its guide lists."`
	Metadata          map[string]string   `json:"metadata,omitzero" doc:"Templates for metadata, on CDF and CDS. Empty results are left out, and other keys are never touched. Default: the destination's own, which its guide lists."`
	KeepInSync        []string            `json:"keep_in_sync,omitzero" doc:"The mapped properties, and metadata keys as metadata.KEY, that are updated when they differ. The others are written once. Default: all that are mapped, but on CDS no metadata."`
}

// Rules is what one kind of destination allows.
type Rules struct {
	// Destination names the kind in messages.
	Destination string
	Key         Property
	// KeysIgnoreCase says that two keys which differ only in case name one tag.
	KeysIgnoreCase bool
	// Renames says that a tag's key can be changed in place, keeping its history.
	Renames bool
	// CostlyMarks says that reading a mark takes a request for each tag, so a plan does not read those of established pairs.
	CostlyMarks bool
	// NeedsStates says that a digital tag is created from its states.
	NeedsStates bool
	Properties  []Property
	// Metadata is nil where the destination has none.
	Metadata *MetadataLimits
	// Types lists the destination types that can hold each source type. New tags get the first.
	Types   map[series.Type][]string
	Default Spec
}

// Property is one field of a destination tag.
type Property struct {
	Name string
	// MaxLength is in UTF-16 units, which never allows more than a limit in characters would.
	MaxLength int
	// Values, if set, is all that the property takes.
	Values []string
	// Derived is the template used when the mapping leaves the property out.
	Derived string
	// Searchable properties can be additional matches, as the key always can. SearchOnly ones cannot be mapped.
	Searchable, SearchOnly bool
	// Fixed properties are set when a tag is created, and cannot be kept in sync.
	Fixed bool
	// Normalize, if set, returns a value as the destination will hold it, or else why it cannot.
	Normalize func(value string) (held, fault string)
}

// MetadataLimits bounds a tag's metadata. Sizes are in bytes of UTF-8.
type MetadataLimits struct {
	Pairs, KeyBytes, TotalBytes int
}

func (r *Rules) property(name string) (Property, bool) {
	i := slices.IndexFunc(r.Properties, func(p Property) bool { return p.Name == name })
	if i < 0 {
		return Property{}, false
	}
	return r.Properties[i], true
}

// Has reports whether the destination's tags have a property.
func (r *Rules) Has(name string) bool {
	_, known := r.property(name)
	return known
}

func (r *Rules) names(include func(Property) bool) (names []string) {
	for _, p := range r.Properties {
		if include(p) {
			names = append(names, p.Name)
		}
	}
	return names
}

// FoldKey returns the form in which keys that name one tag are equal.
func (r *Rules) FoldKey(key string) string {
	if r.KeysIgnoreCase {
		return series.Fold(key)
	}
	return key
}

// WithDefaults fills in what s leaves out.
func (s Spec) WithDefaults(r *Rules) Spec {
	if s.Key == nil {
		s.Key = r.Default.Key
	}
	if s.Properties == nil {
		s.Properties = r.Default.Properties
	}
	if s.Metadata == nil {
		s.Metadata = r.Default.Metadata
	}
	return s
}
