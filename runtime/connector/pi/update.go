package pi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Update implements connector.Definitions. On a server that cannot write attributes it
// leaves the mark out, as Vet has warned, but an edit that does not take is an error.
func (d *Destination) Update(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	ids := make([]string, len(changes))
	for i := range changes {
		ids[i] = changes[i].DestinationID
	}
	tags, err := d.pointsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	revisions, scripts := make([]*revision, len(changes)), make([][]command, len(changes))
	for i := range changes {
		revisions[i], scripts[i] = d.planUpdate(&changes[i], tags)
	}
	failures, err := d.perform(ctx, scripts)
	if err == nil {
		err = d.explainRenames(ctx, changes, failures)
	}
	if err != nil {
		return nil, err
	}
	for i, failure := range failures {
		if failure != nil {
			revisions[i].err = failure
		}
	}
	if err := d.updateAttributes(ctx, changes, revisions); err != nil {
		return nil, err
	}
	outcomes := make([]connector.Outcome, len(changes))
	for i, r := range revisions {
		if outcomes[i].Err = r.err; r.err == nil && r.missed != nil {
			outcomes[i].Err = fmt.Errorf("the server does not take %s; set it in PI, or leave it out of keep_in_sync", strings.Join(r.missed, " and "))
		}
	}
	return outcomes, nil
}

// planUpdate parts a change into its attributes and its edit of the point's own body.
func (d *Destination) planUpdate(c *plan.Change, tags map[string]series.Tag) (r *revision, patch []command) {
	tag, exists := tags[c.DestinationID]
	if !exists {
		return &revision{err: connector.ErrGone}, nil
	}
	edits := make(map[string]string, len(c.Edits))
	for name, edit := range c.Edits {
		edits[name] = edit.New
	}
	r = &revision{id: tag.ID, want: attributesIn(edits, tag)}
	if name, renamed := edits[api.PIRules.Key.Name]; renamed {
		r.err = checkName(name)
	}
	if body := pointBody(edits); len(body) > 0 && r.err == nil {
		patch = []command{d.command("edit the point", http.MethodPatch, "points/"+pointWebID(tag.ID), body)}
	}
	return r, patch
}

// explainRenames replaces the failure of each rename whose new name is another point's.
func (d *Destination) explainRenames(ctx context.Context, changes []plan.Change, failures []error) error {
	var names []string
	for i := range changes {
		if edit, renamed := changes[i].Edits[api.PIRules.Key.Name]; renamed && failures[i] != nil {
			names = append(names, edit.New)
		}
	}
	holders, err := d.pointsByName(ctx, names)
	for i, c := range changes {
		if holder, taken := holders[c.Edits[api.PIRules.Key.Name].New]; taken && failures[i] != nil && string(holder.ID) != c.DestinationID {
			failures[i] = connector.ErrExists
		}
	}
	return err
}

// updateAttributes keeps the part of exdesc, text or mark, that a change does not name.
func (d *Destination) updateAttributes(ctx context.Context, changes []plan.Change, revisions []*revision) error {
	var going []*revision
	for i, r := range revisions {
		if r.err == nil && (len(r.want) > 0 || (changes[i].SetMark && !d.lessons.frozen())) {
			going = append(going, r)
		}
	}
	if going == nil {
		return nil
	}
	// The server's cache could be minutes old, and writing back what it holds would undo someone's edit.
	if _, err := d.source.Refresh(ctx); err != nil {
		return err
	}
	if err := d.recall(ctx, going); err != nil {
		return err
	}
	for i, r := range revisions {
		text, mark := api.SplitPIMark(r.have["exdesc"])
		edit, edited := changes[i].Edits["exdesc"]
		if edited {
			text = edit.New
		}
		if changes[i].SetMark {
			mark = changes[i].SourceID
		}
		if r.have != nil && (edited || changes[i].SetMark) {
			r.want["exdesc"] = api.JoinPIMark(text, mark)
		}
	}
	err := d.revise(ctx, going)
	for i, r := range revisions {
		if _, edited := changes[i].Edits["exdesc"]; !edited && d.lessons.frozen() && slices.Equal(r.missed, []string{"exdesc"}) {
			r.missed = nil
		}
	}
	return err
}
