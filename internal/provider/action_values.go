package provider

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// selectionArguments is some of a task's values.
type selectionArguments struct {
	Task  string   `json:"task" doc:"The task's name."`
	Tags  []string `json:"tags,omitzero" doc:"Names or masks of source tags. One that fits none is an error. Default: all."`
	Start *string  `json:"start,omitzero" doc:"The first time: a PI time such as *-1d, or an RFC 3339 time. Default: the start of what the task has copied."`
	End   *string  `json:"end,omitzero" doc:"The last time, as a PI time or in RFC 3339. Default: now, but for the newest values that the task has yet to come to."`
}

func (a selectionArguments) selection() api.Selection {
	return api.Selection{Task: a.Task, Tags: a.Tags, Start: api.Or(a.Start, ""), End: api.Or(a.End, "")}
}

func (a selectionArguments) validate() api.Problems {
	p := append(api.CheckName("task", a.Task), a.selection().Validate()...)
	// The runtime reads each of these as "all", which a computed value must never select.
	for attribute, empty := range map[string]bool{"tags": a.Tags != nil && len(a.Tags) == 0, "start": api.Or(a.Start, "*") == "", "end": api.Or(a.End, "*") == ""} {
		if empty {
			p.Add(api.Path{attribute}, "%s cannot be empty; leave it out to take all", attribute)
		}
	}
	return p
}

type verifyArguments struct {
	selectionArguments
	Fail *bool `json:"fail_on_difference,omitzero" doc:"Whether a difference fails the apply, or only warns. A tag that cannot be compared always fails it. Default: true."`
}

func newVerifyAction(s *session) action.Action {
	return &operation[verifyArguments]{
		session: s, name: "verify", validate: verifyArguments.validate, invoke: invokeVerify,
		description: "Compares a task's values with their source, one by one. It writes nothing.",
		cutShort:    "The comparison is incomplete; narrow it with tags, start or end.",
	}
}

func invokeVerify(ctx context.Context, r reading[verifyArguments], out *progress) error {
	out.say("Comparing the values of task " + r.arguments.Task)
	v, err := r.runtime.Verify(ctx, r.arguments.selection(), func(done float64) { out.update(fmt.Sprintf("Comparing: %.0f%%", 100*done)) })
	if err != nil {
		return api.ReferredTo(api.NotFound, api.Path{"task"}, err)
	}
	out.say(v.Sentence())
	summary := "Task " + r.arguments.Task
	if omissions := v.Omissions(); omissions != nil {
		r.warn(summary+" was compared in part", api.Problems{{Message: strings.Join(omissions, "\n")}})
	}
	switch failure := v.Failure(); {
	case failure != nil:
		r.diagnostics.AddError(summary+" was not verified", failure.Error()+"\n"+describeDifferences(r.arguments.Task, v))
	case len(v.Differences) == 0:
	case api.Or(r.arguments.Fail, true):
		r.diagnostics.AddError(summary+" differs from its source", describeDifferences(r.arguments.Task, v))
	default:
		r.diagnostics.AddWarning(summary+" differs from its source", describeDifferences(r.arguments.Task, v))
	}
	return nil
}

func describeDifferences(task string, v api.Verification) string {
	const shown = 20
	lines := []string{v.Sentence()}
	for _, t := range v.Differences[:min(len(v.Differences), shown)] {
		text := t.Error
		if text == "" {
			text = fmt.Sprintf("%d missing, %d different, %d extra, from %s to %s", t.Missing, t.Different, t.Extra, t.First.UTC().Format(time.RFC3339), t.Last.UTC().Format(time.RFC3339))
		}
		lines = append(lines, "  "+t.Tag+": "+text)
	}
	if len(v.Differences) > 0 {
		lines = append(lines, fmt.Sprintf("`tagsync verify %q` lists every tag, and the tagsync_repair action writes what is missing or different.", task))
	}
	return strings.Join(lines, "\n")
}

func newRepairAction(s *session) action.Action {
	return &operation[selectionArguments]{
		session: s, name: "repair", validate: selectionArguments.validate, plan: s.planRepair, invoke: invokeRepair,
		description: "Compares a task's values with their source, and writes those that are missing or different. " +
			`It creates no tag, and deletes values only if the task has deletes = "mirror".`,
		unknown:  "so the plan cannot show which values would be written. Use values that are known at plan time",
		cutShort: "The runtime goes on with the repair; `tagsync incidents` shows it.",
	}
}

// planRepair tells of deletions, which the action's own arguments do not show.
func (s *session) planRepair(ctx context.Context, r reading[selectionArguments]) error {
	task, planned := s.plannedTask(r.arguments.Task)
	if !planned {
		record, err := r.runtime.Tasks().Get(ctx, r.arguments.Task)
		// The action of a task's own creation can be planned before the task.
		if err != nil && !api.Is(err, api.NotFound) {
			return err
		}
		task = record.Spec
	}
	if task.Mirrors() {
		r.warn("The repair of task "+task.Name+" may delete values", api.Problems{{
			Message: `The task has deletes = "mirror", so the repair also deletes values that only the destination has, up to its max_deletes.`,
		}})
	}
	return nil
}

func invokeRepair(ctx context.Context, r reading[selectionArguments], out *progress) error {
	out.say("Repairing the values of task " + r.arguments.Task)
	repair, err := r.runtime.Repair(ctx, r.arguments.selection())
	if err != nil {
		return api.ReferredTo(api.NotFound, api.Path{"task"}, err)
	}
	if repair, err = r.runtime.AwaitRepair(ctx, repair, func(now api.Incident) { out.update(now.RepairProgress()) }); err != nil {
		return err
	}
	done, remarks := repair.RepairOutcome()
	if out.say(done); remarks != nil {
		r.warn("The repair of task "+r.arguments.Task+" left something", api.Problems{{Message: strings.Join(remarks, "\n")}})
	}
	return repair.RepairFailure()
}
