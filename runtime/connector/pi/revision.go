package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// newPointAttributes are PI's defaults.
var newPointAttributes = map[string]string{"zero": "0", "span": "100", "typicalvalue": "50"}

// A revision is attributes to be written to one point.
type revision struct {
	id series.TagID
	// have holds what is known of the point. An attribute that is right already is not written.
	have, want map[string]string
	// missed names the attributes that did not take.
	missed []string
	err    error
}

// pointBody returns those of the properties that a point's own body takes.
func pointBody(properties map[string]string) map[string]any {
	body := map[string]any{}
	for name, value := range properties {
		switch name {
		case "name":
			body["Name"] = value
		case "descriptor":
			body["Descriptor"] = value
		case "engunits":
			body["EngineeringUnits"] = value
		case "step":
			body["Step"] = value == "true"
		case "displaydigits":
			if digits, err := strconv.Atoi(value); err == nil {
				body["DisplayDigits"] = digits
			}
		}
	}
	return body
}

// isAttribute reports whether a property can be written only as an attribute.
func isAttribute(property string) bool {
	return property == "zero" || property == "span" || slices.Contains(costlyProperties, property)
}

// attributesIn returns those of the properties that are written as attributes, and that the point has.
func attributesIn(properties map[string]string, tag series.Tag) map[string]string {
	attributes := map[string]string{}
	for name, value := range properties {
		scale := name == "zero" || name == "span"
		lacking := (scale && (value == "" || tag.Type == series.Digital)) || (name == "instrumenttag" && isBase(tag.Class))
		if isAttribute(name) && !lacking {
			attributes[name] = value
		}
	}
	return attributes
}

// recall reads what the revisions need to know of their points.
func (d *Destination) recall(ctx context.Context, revisions []*revision) error {
	attributes, err := d.attributesOf(ctx, revisedIDs(revisions), []string{"exdesc", "zero", "span", "typicalvalue"})
	for _, r := range revisions {
		if r.have = attributes[r.id]; r.have == nil {
			r.err = connector.ErrGone
		}
	}
	return err
}

func revisedIDs(revisions []*revision) (ids []series.TagID) {
	for _, r := range revisions {
		ids = append(ids, r.id)
	}
	return ids
}

// revise writes the attributes and reads them back, since a server may take one and change nothing.
func (d *Destination) revise(ctx context.Context, revisions []*revision) error {
	var sent []*revision
	var scripts [][]command
	for _, r := range revisions {
		maps.DeleteFunc(r.want, func(name, value string) bool { old, known := r.have[name]; return known && old == value })
		switch {
		case r.err != nil || len(r.want) == 0:
		case d.lessons.frozen():
			r.missed = slices.Sorted(maps.Keys(r.want))
		default:
			sent, scripts = append(sent, r), append(scripts, d.attributeScript(r))
		}
	}
	failures, err := d.perform(ctx, scripts)
	if err != nil {
		return err
	}
	names := map[string]string{}
	for i, r := range sent {
		if lacksRoute(failures[i]) {
			d.lessons.freeze()
		} else {
			r.err = failures[i]
		}
		maps.Copy(names, r.want)
	}
	sent = slices.DeleteFunc(sent, func(r *revision) bool { return r.err != nil })
	attributes, err := d.attributesOf(ctx, revisedIDs(sent), slices.Sorted(maps.Keys(names)))
	if err != nil {
		return err
	}
	for _, r := range sent {
		if attributes[r.id] == nil {
			r.err = connector.ErrGone
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(r.want)) {
			took := attributes[r.id][name] == r.want[name]
			if d.lessons.noteAttribute(name, took); !took {
				r.missed = append(r.missed, name)
			}
		}
	}
	return nil
}

func lacksRoute(err error) bool {
	status := transport.StatusOf(err)
	return status == http.StatusMethodNotAllowed || (status == http.StatusNotFound && !errors.Is(err, errAbsent))
}

// attributeScript leaves security to the last, as that may take away the right to write the rest.
func (d *Destination) attributeScript(r *revision) (script []command) {
	put := func(name string, value any, optional bool) {
		c := d.command("set "+name, http.MethodPut, "points/"+pointWebID(r.id)+"/attributes/"+name, value)
		c.optional = optional
		script = append(script, c)
	}
	for _, name := range []string{"compressing", "shutdown"} {
		if value, wanted := r.want[name]; wanted {
			put(name, json.Number(value), true)
		}
	}
	for _, step := range rescaling(r.have, r.want) {
		put(step.attribute, step.value, true)
	}
	for _, name := range []string{"exdesc", "pointsource", "instrumenttag", "datasecurity", "ptsecurity"} {
		if value, wanted := r.want[name]; wanted {
			put(name, value, false)
		}
	}
	return script
}

type scaleStep struct {
	attribute string
	value     float64
}

// rescaling moves zero and span so that the typical value lies between them after each step, as PI demands.
func rescaling(have, want map[string]string) (steps []scaleStep) {
	if want["zero"] == "" && want["span"] == "" {
		return nil
	}
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(text, 64) // the mapping and the server give only numbers
		return n
	}
	now := map[string]float64{"zero": number(have["zero"]), "span": number(have["span"]), "typicalvalue": number(have["typicalvalue"])}
	set := func(attribute string, value float64) {
		if now[attribute] != value {
			steps, now[attribute] = append(steps, scaleStep{attribute, value}), value
		}
	}
	zero, span := number(cmp.Or(want["zero"], have["zero"])), number(cmp.Or(want["span"], have["span"]))
	if zero != now["zero"] {
		lowest := min(zero, now["zero"])
		set("span", max(zero+span, now["zero"]+now["span"])-lowest)
		set("zero", lowest)
	}
	if typical := now["typicalvalue"]; typical < zero || typical > zero+span {
		set("typicalvalue", zero+span/2)
	}
	set("zero", zero)
	set("span", span)
	return steps
}
