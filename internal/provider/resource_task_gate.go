package provider

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

const (
	waitAttribute     = "wait_until_caught_up"
	caughtUpAttribute = "caught_up_at"
)

// gate makes an apply wait for its task. It concerns Terraform alone, so the runtime does not store it.
type gate struct {
	Wait bool `json:"wait_until_caught_up,omitzero" doc:"Makes each apply that changes the task, or adds tags to its pattern, wait until the task has caught up: every planned tag created, all history copied, and no tag stopped. When the timeouts block's limit runs out the apply fails, the task goes on, and the next apply waits again. A paused task is not waited for. Default: false."`
}

type gateResult struct {
	CaughtUpAt string `json:"caught_up_at,omitzero" doc:"When the last apply that waited saw the task caught up, in RFC 3339. Null if none waited, or the wait failed."`
}

func gateFields() map[string]field {
	fields := fieldsOf(reflect.TypeFor[gate](), false)
	maps.Copy(fields, fieldsOf(reflect.TypeFor[gateResult](), true))
	return fields
}

func waits(state tftypes.Value, task api.Task) bool {
	return decode[gate](state).value.Wait && !api.Or(task.Paused, false)
}

// planGate plans an update wherever there is something to wait for, since Terraform calls no resource that does not change.
func planGate(ctx context.Context, p planning[api.Task], planned tftypes.Value, patternGrows bool) (_ tftypes.Value, err error) {
	if !waits(planned, p.config.value) {
		return withAttribute(planned, caughtUpAttribute, tftypes.NewValue(tftypes.String, nil)), nil
	}
	due := patternGrows || !planned.Equal(p.prior) || attribute(p.prior, caughtUpAttribute).IsNull()
	if !due {
		due, err = owesSinceLastWait(ctx, p)
	}
	if due {
		planned = withUnknown(planned, caughtUpAttribute)
	}
	return planned, err
}

// owesSinceLastWait finds tags that joined with no wait after them, as when an apply fails between the pattern and its task.
// The plan of a pipeline that is run again would else be empty, and pass.
func owesSinceLastWait(ctx context.Context, p planning[api.Task]) (bool, error) {
	pattern, err := p.runtime.Patterns().Get(ctx, p.config.value.Pattern)
	var task api.TaskState
	if err == nil {
		task, err = p.runtime.TaskState(ctx, p.stored)
	}
	// The task must stay destroyable without its pattern.
	if api.Is(err, api.NotFound) {
		return false, nil
	}
	// Both are RFC 3339 in UTC, which sorts as text.
	ranSince := pattern.Status.LastRunAt > decode[gateResult](p.prior).value.CaughtUpAt
	return ranSince && task.Waiting+task.Owing > 0, err
}

// awaitTask returns the state with caught_up_at set, if the task is to be waited for.
func (s *session) awaitTask(ctx context.Context, runtime *connection, task api.Task, state tftypes.Value) (tftypes.Value, error) {
	if !waits(state, task) {
		return state, nil
	}
	if s.plannedPattern(task.Pattern).grows {
		if err := checkCreated(ctx, runtime, task.Pattern); err != nil {
			return state, err
		}
	}
	var last api.TaskState
	err := client.Poll(ctx, func() (bool, error) {
		now, err := runtime.TaskState(ctx, task.Name)
		if err != nil {
			return false, err
		}
		if last = now; now.Tags == 0 && now.Error == "" {
			return false, api.Errorf(api.Conflict, api.Path{waitAttribute},
				`the task has no tags to catch up on, and %d are Missing; check the pattern's selection, and that it has create_missing = "manual"`, now.Missing)
		}
		return now.CaughtUp, nil
	})
	if err != nil {
		return state, explain(ctx, err, standing(last)+" It goes on in the runtime, and the next apply waits again.")
	}
	return overlay(state, gateResult{time.Now().UTC().Format(time.RFC3339)})
}

// checkCreated fails if the destination refused tags of this apply. The task does not feed them, so it would catch up without them.
func checkCreated(ctx context.Context, runtime *connection, name string) error {
	pattern, err := runtime.Patterns().Get(ctx, name)
	if missing := pattern.Status.Counts.Missing; missing > 0 && api.Or(pattern.Spec.CreateMissing, api.Never) != api.Never {
		return api.Errorf(api.Conflict, api.Path{waitAttribute},
			"the task cannot catch up, since %s of pattern %q could not be created; the pattern's warning says why. Correct that or exclude them, and apply again",
			api.Count(missing, "tag"), name)
	}
	return err
}

// standing says what keeps a task from being caught up.
func standing(t api.TaskState) string {
	if t.State == "" {
		return "The task has not caught up."
	}
	text := fmt.Sprintf("The task has not caught up: it is %s, with %v%% of its history copied.", t.State, t.BackfillPercent)
	if t.Error != "" {
		text += " Its error: " + t.Error + "."
	}
	if t.Stopped > 0 && len(t.Troubles) > 0 {
		text += fmt.Sprintf(" It has %s, such as %s: %s.", api.Count(t.Stopped, "stopped tag"), t.Troubles[0].Tag, t.Troubles[0].Reason)
	}
	for _, notice := range t.Notices {
		text += " " + notice
	}
	return text
}
