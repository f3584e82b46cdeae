package pi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// neverEmpty are the properties that every point has a value for. A template that gives none leaves that value alone.
var neverEmpty = []string{"zero", "span", "displaydigits", "pointsource", "ptsecurity", "datasecurity"}

// Vet implements connector.Vetter. It reads an attribute only of the points that are about to be adopted.
func (d *Destination) Vet(ctx context.Context, subjects []connector.Subject) ([]connector.Verdict, error) {
	if _, err := d.connected(ctx); err != nil {
		return nil, err
	}
	needs := make([]setNeed, len(subjects))
	var adopted []series.TagID
	for i, s := range subjects {
		if needs[i] = needOf(s.Object); s.Existing == nil {
			continue
		}
		// A point keeps the set that it has, whatever the mapping would call a new one.
		needs[i].name = s.Existing.Properties["digitalset"]
		needs[i].digital = needs[i].digital && s.Existing.Type == string(series.Digital)
		if !s.Paired {
			adopted = append(adopted, series.TagID(s.Existing.ID))
		}
	}
	faults, _, err := d.judgeSets(ctx, needs)
	if err != nil {
		return nil, err
	}
	attributes, err := d.attributesOf(ctx, adopted, []string{"compressing"})
	if err != nil {
		return nil, err
	}
	verdicts := make([]connector.Verdict, len(subjects))
	for i, s := range subjects {
		if fault := cmp.Or(faults[i], d.checkScale(s)); fault != nil {
			verdicts[i].Fault = fault.Error()
		}
		unwritable, warnings := d.vetProperties(s)
		if s.Existing != nil && attributes[series.TagID(s.Existing.ID)]["compressing"] == "1" {
			warnings = append(warnings, "the point compresses: tagsync writes past that, but PI may discard what anything else sends; set compressing to 0")
		}
		verdicts[i].Unwritable, verdicts[i].Warning = unwritable, strings.Join(warnings, "; and ")
	}
	return verdicts, nil
}

// checkScale refuses a Float16 point that would round the values, or store them as Over Range.
// An established pair follows the source's scale, where that can be written.
func (d *Destination) checkScale(s connector.Subject) error {
	have := s.Existing
	if have == nil || have.Type != string(series.Float16) || sameScale(s.Object.Properties, have.Properties) || (s.Paired && d.lessons.writable("zero", "span")) {
		return nil
	}
	return fmt.Errorf("%q is a Float16 point with another zero or span, so it would change the values; give it the source's in PI, or change its type to Float32", have.Key)
}

// vetProperties returns the properties that a subject cannot be given, and warns of those that matter.
func (d *Destination) vetProperties(s connector.Subject) (unwritable, warnings []string) {
	want, have, class := s.Object.Properties, newPointAttributes, s.Object.Properties["ptclassname"]
	if s.Existing != nil {
		have, class = s.Existing.Properties, s.Existing.Properties["ptclassname"]
	}
	var refused []string
	for _, p := range api.PIRules.Properties {
		differs := want[p.Name] != "" && want[p.Name] != have[p.Name]
		switch {
		case p.Name == "instrumenttag" && isBase(class):
			if differs {
				warnings = append(warnings, "a point of class base has no instrumenttag; leave it out of the mapping, or use the class classic")
			}
		case isAttribute(p.Name) && !d.lessons.writable(p.Name):
			if differs {
				refused = append(refused, p.Name)
			}
		case want[p.Name] != "" || !slices.Contains(neverEmpty, p.Name):
			continue
		}
		unwritable = append(unwritable, p.Name)
	}
	if refused != nil {
		warnings = append(warnings, "this PI Web API cannot write "+strings.Join(refused, " or ")+"; set that in PI")
	}
	if !s.Paired && !d.lessons.writable("exdesc") {
		warnings = append(warnings, "this PI Web API cannot write attributes, so the point gets no mark and keeps its compression, which tagsync writes past; see that no other runtime feeds it")
	}
	if s.Existing == nil && d.typeFor(s.Object) != s.Object.Type {
		warnings = append(warnings, "it will be a Float32 point, since a Float16 needs the source's zero and span")
	}
	if s.Existing != nil && want["future"] == "true" && have["future"] != "true" {
		warnings = append(warnings, "the point is not a future point, so values more than 10 minutes ahead are lost; map the source tag to a new point")
	}
	return unwritable, warnings
}
