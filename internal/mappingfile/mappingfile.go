// Package mappingfile reads a mapping that is kept as JSON into the arguments of a pattern.
package mappingfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// Arguments are those of a pattern that a file sets. What it leaves out is nil, and so takes the pattern's default.
type Arguments struct {
	Mapping             mapping.Spec `json:"mapping"`
	CreateMissing       *string      `json:"create_missing,omitzero"`
	UpdateOnDrift       *string      `json:"update_on_drift,omitzero"`
	OrphanRetentionDays *int         `json:"orphan_retention_days,omitzero"`
}

// Read returns the arguments in a file, or its first mistake.
func Read(text string) (a Arguments, err error) {
	f, err := decode(text)
	if err != nil {
		return a, err
	}
	if a.Mapping, err = f.mapping(); err != nil {
		return a, err
	}
	if a.CreateMissing, err = policy("createmissing", f.CreateMissing); err != nil {
		return a, err
	}
	if a.UpdateOnDrift, err = policy("updateondrift", f.UpdateOnDrift); err != nil {
		return a, err
	}
	if f.OrphanRetentionDays != nil {
		days, err := strconv.ParseFloat(strings.TrimSpace(string(*f.OrphanRetentionDays)), 64)
		if a.OrphanRetentionDays = new(int(days)); err != nil || days < 0 || float64(int(days)) != days {
			return a, fmt.Errorf("orphanretentiondays: %q is not a whole number of days, from 0 up", *f.OrphanRetentionDays)
		}
	}
	return a, nil
}

func policy(field string, written *string) (*string, error) {
	if written == nil {
		return nil, nil
	}
	switch value := strings.ToLower(strings.TrimSpace(*written)); value {
	case "off":
		return new(api.Never), nil
	case api.Never, api.Manual, api.Auto:
		return &value, nil
	default:
		return nil, fmt.Errorf(`%s: %q is not allowed; use "off", "manual" or "auto"`, field, *written)
	}
}

func (f file) mapping() (s mapping.Spec, err error) {
	key := strings.TrimSpace(f.Key)
	if key == "" {
		return s, errors.New(`"key" is missing; set it to the property that identifies a destination tag, such as "Id"`)
	}
	kinds := slices.DeleteFunc(slices.Clone(api.AllRules), func(r *mapping.Rules) bool { return !strings.EqualFold(r.Key.Name, key) })
	if len(kinds) == 0 {
		return s, fmt.Errorf(`key: no destination identifies its tags by %q; use "Id" for CDS, "externalId" for CDF, or "name" for PI and stage`, f.Key)
	}
	s.Properties, s.Metadata = map[string]string{}, texts(f.Metadata)
	for name, template := range texts(f.Properties) {
		if strings.EqualFold(name, key) {
			s.Key = &template
		} else {
			s.Properties[spelling(name, kinds)] = template
		}
	}
	if s.Key == nil {
		return s, fmt.Errorf(`key: %q is not among "properties"; add it there, with the template for the key`, f.Key)
	}
	if faults := mapping.Check(s); faults != nil {
		return s, fmt.Errorf("%s: %s", api.Path(faults[0].Path), faults[0].Message)
	}
	if f.Watch != nil {
		s.KeepInSync = make([]string, len(f.Watch))
	}
	for i, name := range f.Watch {
		if s.KeepInSync[i], err = watched(strings.TrimSpace(name), key, s, kinds); err != nil {
			return s, fmt.Errorf("watch: %w", err)
		}
	}
	return s, nil
}

// spelling returns a property's name in the destination's own case. One that it lacks is left for the pattern to refuse.
func spelling(name string, kinds []*mapping.Rules) string {
	for _, rules := range kinds {
		for _, property := range rules.Properties {
			if strings.EqualFold(property.Name, name) {
				return property.Name
			}
		}
	}
	return name
}

// watched returns the entry of keep_in_sync for a property, or for a metadata key with or without its prefix.
func watched(name, key string, s mapping.Spec, kinds []*mapping.Rules) (string, error) {
	var property, metadata string
	if _, mapped := s.Properties[spelling(name, kinds)]; mapped {
		property = spelling(name, kinds)
	}
	for _, entry := range slices.Sorted(maps.Keys(s.Metadata)) {
		if strings.EqualFold(name, entry) || strings.EqualFold(name, mapping.MetadataPrefix+entry) {
			metadata = mapping.MetadataPrefix + entry
		}
	}
	switch {
	case property != "" || metadata != "":
		return cmp.Or(property, metadata), nil
	case strings.EqualFold(name, key):
		return "", fmt.Errorf("%q is the key, and a pair keeps the key that it was made with; remove it from the list", name)
	default:
		return "", fmt.Errorf(`%q is in neither "properties" nor "metadata"; add it there, or remove it from the list`, name)
	}
}
