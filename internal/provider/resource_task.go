package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newTaskResource(s *session) resource.Resource {
	return &managed[api.Task, api.TaskStatus]{
		session: s,
		description: "Moves the values of a pattern's pairs: history from history_start, and beside it, new values as they come. " +
			"It runs in the runtime, after Terraform has finished.",
		plan: s.planTask,
	}
}

// planTask says how much history the apply sets off. It is a warning and no attribute,
// because the count can rightly differ by the time of the apply.
func (s *session) planTask(ctx context.Context, p planning[api.Task]) (tftypes.Value, error) {
	task := p.config.value
	pattern := s.plannedPattern(task.Pattern)
	if len(p.config.unknown) > 0 || (pattern.digest == "" && p.proposed.Equal(p.prior)) {
		return p.proposed, nil
	}
	if pattern.refusal != nil {
		return p.proposed, pattern.refusal
	}
	backfill, err := p.runtime.PreviewBackfill(ctx, api.BackfillRequest{Task: task, Stored: pattern.stored, Digest: pattern.digest})
	if err == nil && backfill.Tags > 0 {
		tags := english.Plural(backfill.Tags, "tag", "")
		text := fmt.Sprintf("It will backfill %s from %s.", tags, backfill.From.UTC().Format(time.RFC3339))
		if api.Or(task.ExistingHistory, "") == api.TrustHistory {
			text += " Adopted tags that have values start just before their newest instead."
		}
		p.warn(fmt.Sprintf("Task %s will backfill %s", task.Name, tags), api.Problems{{Path: api.Path{"history_start"}, Message: text}})
	}
	return p.proposed, err
}
