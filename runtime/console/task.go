package console

import (
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

type task struct {
	api.TaskDetail
	Kind, Description, Left string
	Badge                   badge
	Facts, Links            []fact
	Figures                 []figure
	Concerns                []concern
	History                 *history
	Excerpts                []excerpt
	List                    listing
}

func taskPage(v *visit) error {
	d, err := v.TaskDetail(v.ctx(), v.get("name"), firstFew)
	if err != nil {
		return err
	}
	kind := api.KindTask
	if d.View != nil {
		kind = api.KindView
	}
	page := task{
		TaskDetail: d, Kind: kindInWords(kind), Description: api.Or(d.Spec.Description, ""), Badge: taskBadge(d.TaskState, d.Silence),
		Concerns: ofTask(d.TaskState, d.Silence).sorted(), Left: timeLeft(d), Excerpts: troubles(v, d),
		Facts: facts(
			fact{"Pattern", d.Pattern, resourceLink(api.KindPattern, d.Pattern)}, fact{Label: "From", Value: d.Source}, fact{Label: "To", Value: d.Destination},
			fact{Label: "Table or topic", Value: d.Target}, fact{Label: "History from", Value: moment(d.Spec.HistoryStart)},
			fact{Label: "History to", Value: moment(api.Or(d.Spec.HistoryEnd, ""))}, fact{Label: "New values by", Value: d.Feed}, fact{Label: "Last poll", Value: ago(d.PolledAt)},
		),
		Links: []fact{
			{Label: "Incidents", Link: link("incidents", "task", d.Name)},
			{Label: "Runs", Link: link("runs", "name", d.Name, "kind", string(kind))},
			{Label: "Audit", Link: link("audit", "name", d.Name, "kind", string(kind))},
		},
	}
	if page.History, err = loadHistory(v, d.Name); err != nil {
		return err
	}
	page.Figures = taskFigures(d, page.History)
	shown := tags
	shown.badges = map[string]func(api.TagState) badge{"STATE": func(t api.TagState) badge { return tagBadge(t, d) }}
	shown.links = map[string]func(*visit, api.TagState) string{"TAG": func(_ *visit, t api.TagState) string { return tagLink(d.Pattern, t.Tag) }}
	if page.List, err = shown.load(v); err != nil {
		return err
	}
	return v.show(page.List.status, frame{Title: page.Kind + " " + d.Name, Live: true}, "task", page)
}

func taskFigures(d api.TaskDetail, h *history) []figure {
	last := figure{Label: "Repaired", Value: text(d.Repaired), Note: "values put right"}
	if d.View != nil {
		last = figure{Label: "Rows published", Value: text(d.View.Rows), Note: text(d.View.Corrections) + " corrected; matches: " + text(d.View.Matches)}
	}
	lag := figure{Label: "Greatest lag", Value: length(d.Lag() + d.Silence), Note: "behind the source"}
	if !d.Working() {
		lag.Value, lag.Note = "–", "not measured while "+d.State
	}
	return []figure{
		{Label: "Tags current", Value: text(currentTags(d.TaskState, d.Silence)), Note: "of " + text(d.Tags)},
		{Label: "Values a second", Value: h.Rate, Note: text(d.Copied) + " copied in all"},
		lag,
		last,
	}
}

func timeLeft(d api.TaskDetail) string {
	owing := api.Count(d.Owing+d.Waiting, "tag") + " still to fill. "
	switch {
	case d.Tags == 0:
		return "There are no tags yet."
	case d.Owing+d.Waiting == 0:
		return filled(d)
	case d.State != api.TaskBackfilling:
		return owing + "No history is copied while it is " + d.State + "."
	case !d.Spec.MayBackfill(time.Now()):
		return owing + "It goes on within backfill_hours."
	case d.TimeLeft == 0:
		return owing + "The time left shows once there is a pace to go by."
	default:
		return owing + "About " + length(max(d.TimeLeft.Round(time.Second), time.Second)) + " left, at the recent pace."
	}
}

// filled is for a task that owes no history. What it has not come to read is not owed, and not copied either.
func filled(d api.TaskDetail) string {
	claim := "All history is copied"
	if !looking(d.TaskState, d.Silence) {
		claim = "History is copied up to the last poll"
	}
	var behind []string
	if d.Stopped > 0 {
		behind = append(behind, api.Count(d.Stopped, "tag")+" stopped by an error")
	}
	if d.Off > 0 {
		behind = append(behind, api.Count(d.Off, "tag")+" switched off")
	}
	if behind != nil {
		claim += ", except for " + strings.Join(behind, " and ")
	}
	return claim + "."
}

// troubles returns the first of the stopped tags, and of the rejected values.
func troubles(v *visit, d api.TaskDetail) (excerpts []excerpt) {
	links := map[string]func(*visit, api.Trouble) string{"TAG": func(_ *visit, t api.Trouble) string { return tagLink(d.Pattern, t.Tag) }}
	stopped := slices.DeleteFunc(slices.Clone(d.Troubles), func(t api.Trouble) bool { return t.Values > 0 })
	if len(stopped) > 0 {
		rows := layout[api.Trouble]{columns: table.Troubles, omit: []string{"VALUES", "LAST"}, links: links}.grid(v, "Stopped tags", stopped)
		excerpts = append(excerpts, excerpt{rows, link("task", "name", d.Name, "state", api.TagStopped) + "#list"})
	}
	if rejected := d.Troubles[len(stopped):]; len(rejected) > 0 {
		rows := layout[api.Trouble]{columns: table.Rejects, links: links}.grid(v, "Rejected values", rejected)
		excerpts = append(excerpts, excerpt{rows, link("rejects", "name", d.Name)})
	}
	return excerpts
}
