package values

import (
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// RepairOf returns the incident that has the task repair a selection, for a source whose clock is skew ahead of ours.
func (t *Task) RepairOf(selection api.Selection, skew time.Duration) (store.Incident, error) {
	span, err := Resolve(selection, skew)
	if err != nil {
		return store.Incident{}, err
	}
	repair := store.Incident{Copied: selection.Start == "", Ahead: selection.End == "", Incident: api.Incident{
		Task: t.Spec.Name, Type: api.Repair, Start: span.From.Std(), End: span.To.Std(), Tags: selection.Tags,
	}}
	if t.Spec.HistoryEnd == nil || (repair.Copied && repair.Ahead) {
		return repair, nil
	}
	end, err := resolveSetting(*t.Spec.HistoryEnd, t.HistoryEndSetAt.Add(skew))
	if err == nil && span.To > end {
		repair.Note = fmt.Sprintf("The range reaches past history_end, %s, and nothing new is copied from there on; set a later history_end for that.",
			end.Std().UTC().Format(time.RFC3339))
	}
	return repair, err
}
