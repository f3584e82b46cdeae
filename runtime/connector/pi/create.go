package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var errNotScaled = errors.New("the server did not take the zero and span that this Float16 point stores its values by; set them in PI, or change its type to Float32")

// unfinishedNote starts the descriptor of a point until Create has finished it. No attribute can be
// set in the call that makes a point, so only this tells an interrupted one from someone else's.
// It names the archive, so that it means nothing when it is copied on to another.
func (d *Destination) unfinishedNote() string {
	return "tagsync is creating this point on " + d.server.Load().archive.GUID + " from "
}

// unfinishedFor returns the source that a point is being created for, if any.
func (d *Destination) unfinishedFor(tag series.Tag) string {
	if source, unfinished := strings.CutPrefix(tag.Description, d.unfinishedNote()); unfinished {
		return source
	}
	return ""
}

// creation is one object on its way to being a point.
type creation struct {
	revision
	object *plan.Object
	tag    series.Tag
	// resumed says that an earlier attempt made the point.
	resumed bool
}

// Create implements connector.Definitions. It finishes the points of an earlier call that was interrupted.
func (d *Destination) Create(ctx context.Context, objects []plan.Object) ([]connector.Outcome, error) {
	if _, err := d.connected(ctx); err != nil {
		return nil, err
	}
	faults, err := d.ensureSets(ctx, objects)
	if err != nil {
		return nil, err
	}
	all := make([]*creation, len(objects))
	for i := range objects {
		all[i] = &creation{object: &objects[i], revision: revision{err: cmp.Or(checkName(objects[i].Key), faults[i])}}
	}
	for _, phase := range []func(context.Context, []*creation) error{d.makePoints, d.configure, d.finish} {
		going := slices.DeleteFunc(slices.Clone(all), func(c *creation) bool {
			return c.err != nil || (c.id != "" && d.unfinishedFor(c.tag) == "")
		})
		if err := phase(ctx, going); err != nil {
			return nil, err
		}
	}
	outcomes := make([]connector.Outcome, len(all))
	for i, c := range all {
		if outcomes[i].Err = c.err; c.err == nil {
			outcomes[i].ID = string(c.id)
		}
	}
	return outcomes, nil
}

func checkName(name string) error {
	if _, fault := api.PIRules.Key.Normalize(name); fault != "" {
		return errors.New(fault)
	}
	return nil
}

// typeFor returns the type to create. A Float16 point would spoil the values unless it has the source's scale.
func (d *Destination) typeFor(o *plan.Object) string {
	if o.Type == string(series.Float16) && !sameScale(o.Properties, newPointAttributes) && !d.lessons.writable("zero", "span") {
		return string(series.Float32)
	}
	return o.Type
}

func sameScale(want, have map[string]string) bool {
	return cmp.Or(want["zero"], have["zero"]) == have["zero"] && cmp.Or(want["span"], have["span"]) == have["span"]
}

// makePoints goes by what it finds under each name afterwards: servers refuse a name
// that is taken in several ways, and a repeated batch is refused the names that it took itself.
func (d *Destination) makePoints(ctx context.Context, all []*creation) error {
	route := "dataservers/" + serverWebID(d.server.Load().archive.GUID) + "/points"
	scripts, names := make([][]command, len(all)), make([]string, len(all))
	for i, c := range all {
		o := c.object
		body := pointBody(o.Properties)
		body["Name"], body["Descriptor"], body["PointType"] = o.Key, d.unfinishedNote()+o.SourceID, d.typeFor(o)
		body["PointClass"], body["Future"] = cmp.Or(o.Properties["ptclassname"], "classic"), o.Properties["future"] == "true"
		if o.Type == string(series.Digital) {
			body["DigitalSetName"] = o.Properties["digitalset"]
		}
		scripts[i], names[i] = []command{d.command("create the point", http.MethodPost, route, body)}, o.Key
	}
	failures, err := d.perform(ctx, scripts)
	if err != nil {
		return err
	}
	tags, err := d.pointsByName(ctx, names)
	if err != nil {
		return err
	}
	finished := maps.Clone(tags)
	maps.DeleteFunc(finished, func(_ string, tag series.Tag) bool { return d.unfinishedFor(tag) != "" })
	marked, err := d.describe(ctx, finished, []string{plan.MarkProperty})
	if err != nil {
		return err
	}
	for i, c := range all {
		tag, exists := tags[names[i]]
		switch owner := cmp.Or(d.unfinishedFor(tag), marked[names[i]].Mark); {
		case !exists:
			c.err = cmp.Or(failures[i], errors.New("the server created the point, but does not show it yet"))
		case owner != c.object.SourceID && d.unfinishedFor(tag) != "":
			c.err = fmt.Errorf("%w: it is being created for another source tag, %s", connector.ErrExists, owner)
		case owner != c.object.SourceID:
			c.err = connector.ErrExists
		default:
			c.id, c.tag, c.resumed = tag.ID, tag, failures[i] != nil
		}
	}
	return nil
}

// configure does not insist on compression being off, as values are written past it anyway.
func (d *Destination) configure(ctx context.Context, all []*creation) error {
	var revisions, resumed []*revision
	for _, c := range all {
		c.have, c.want = newPointAttributes, attributesIn(c.object.Properties, c.tag)
		c.want["compressing"], c.want["shutdown"] = "0", "0"
		c.want["exdesc"] = api.JoinPIMark(c.want["exdesc"], c.object.SourceID)
		if revisions = append(revisions, &c.revision); c.resumed {
			resumed = append(resumed, &c.revision)
		}
	}
	if err := d.recall(ctx, resumed); err != nil {
		return err
	}
	return d.revise(ctx, revisions)
}

// finish gives each point its own descriptor, which lets Match find it.
func (d *Destination) finish(ctx context.Context, all []*creation) error {
	scripts := make([][]command, len(all))
	for i, c := range all {
		body := pointBody(map[string]string{"descriptor": c.object.Properties["descriptor"]})
		scripts[i] = []command{d.command("set descriptor", http.MethodPatch, "points/"+pointWebID(c.id), body)}
	}
	failures, err := d.perform(ctx, scripts)
	if err != nil {
		return err
	}
	for i, c := range all {
		unscaled := c.tag.Type == series.Float16 && (slices.Contains(c.missed, "zero") || slices.Contains(c.missed, "span"))
		if c.err = failures[i]; c.err == nil && unscaled {
			c.err = errNotScaled
		}
	}
	return nil
}
