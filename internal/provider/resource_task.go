package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func newTaskResource(s *session) resource.Resource {
	return &managed[api.Task, api.TaskStatus]{
		session: s,
		description: "Moves the values of a pattern's pairs: history from history_start, and beside it, new values as they come. " +
			"It runs in the runtime, after Terraform has finished.",
		plan:   s.planTask,
		local:  gateFields(),
		finish: s.awaitTask,
	}
}

func (s *session) planTask(ctx context.Context, p planning[api.Task]) (tftypes.Value, error) {
	task := p.config.value
	s.tasks.Store(series.Fold(task.Name), task)
	pattern := s.plannedPattern(task.Pattern)
	unknown := slices.ContainsFunc(p.config.unknown, func(at api.Path) bool { return at[0] != waitAttribute })
	edited := unknown || p.prior.IsNull() || api.Hash(task) != api.Hash(decode[api.Task](p.prior).value)
	planned, err := overlay(p.proposed, api.TaskStatus{})
	if err != nil {
		return planned, err
	}
	if planned, err = planGate(ctx, p, planned, pattern.grows); err != nil {
		return planned, err
	}
	if pattern.digest != "" && pattern.grows && p.stored != "" {
		if err := p.runtime.Hold(ctx, api.Hold{Digest: pattern.digest, Nonce: pattern.nonce, On: edited}); err != nil {
			return planned, err
		}
	}
	changes := edited || pattern.digest != ""
	if unknown || (!changes && len(task.DisabledTags)+len(task.SnapshotMasks) == 0) {
		return planned, nil
	}
	backfill, err := p.runtime.PreviewBackfill(ctx, api.BackfillRequest{Task: task, Stored: pattern.stored, Digest: pattern.digest})
	if err != nil {
		return planned, err
	}
	// An unchanged task passes whatever has become of its pattern, or it could not be destroyed.
	if changes {
		if err := s.checkPattern(ctx, p, pattern, backfill.FedBy); err != nil {
			return planned, err
		}
		warnOfBackfill(p.reporter, task, backfill)
	}
	p.warn("Task "+task.Name+" needs a look", backfill.Warnings)
	return planned, nil
}

// checkPattern refuses at plan time a pattern that the apply would refuse the task. fedBy names the task that the runtime has for it.
func (s *session) checkPattern(ctx context.Context, p planning[api.Task], pattern plannedPattern, fedBy string) error {
	task := p.config.value
	if !pattern.planned {
		record, err := p.runtime.Patterns().Get(ctx, task.Pattern)
		if err != nil {
			return api.ReferredTo(api.NotFound, api.Path{"pattern"}, err)
		}
		pattern.refusal = record.Spec.TakesTask()
	}
	if pattern.refusal != nil {
		return pattern.refusal
	}
	if other, _ := s.feeders.LoadOrStore(series.Fold(task.Pattern), task.Name); other != task.Name {
		return api.SecondTask(other.(string), task.Pattern)
	}
	if fedBy != "" && !strings.EqualFold(fedBy, p.stored) && !s.owns(ctx, api.KindTask, fedBy) {
		return api.SecondTask(fedBy, task.Pattern)
	}
	return nil
}

// warnOfBackfill says how much history the apply sets off. It is a warning and no attribute,
// because the count can rightly differ by the time of the apply.
func warnOfBackfill(report reporter, task api.Task, backfill api.Backfill) {
	if backfill.Tags == 0 {
		return
	}
	tags := api.Count(backfill.Tags, "tag")
	text := fmt.Sprintf("It will backfill %s from %s.", tags, backfill.From.UTC().Format(time.RFC3339))
	if api.Or(task.ExistingHistory, "") == api.TrustHistory {
		text += " Adopted tags that have values start just before their newest instead."
	}
	report.warn(fmt.Sprintf("Task %s will backfill %s", task.Name, tags), api.Problems{{Path: api.Path{"history_start"}, Message: text}})
}
