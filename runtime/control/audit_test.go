package control_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

func TestAuditTrailTellsWhoChangedAResource(t *testing.T) {
	t.Parallel()
	p, owner, ctx := plant.New(t, "A"), plant.NewSharedRuntime(t), t.Context()
	r := *owner
	var err error
	r.Client, err = client.New(owner.URL(), owner.Token("main", api.RoleApply))
	plant.Must(t, err)
	source, pattern, task := p.SourceEndpoint(), plant.Pattern(), plant.Task()
	r.PutEndpoint(source)
	r.PutEndpoint(p.DestinationEndpoint())
	r.Apply(pattern)
	r.PutTask(task)
	plant.AwaitStatus(t, r.Client, "the tag to start", func(s api.Status) bool { return s.Tasks[0].Tags == 1 && s.Tasks[0].Waiting == 0 })
	// Writes that change nothing leave no entry.
	r.PutEndpoint(source)
	r.Apply(pattern)
	plant.Must(t, r.Tasks().Delete(ctx, "absent"))

	_, err = r.Repair(ctx, api.Selection{Task: task.Name, Start: "*-1h"})
	plant.Must(t, err)
	_, err = r.Pause(ctx, api.PauseRequest{Task: task.Name, Paused: true})
	plant.Must(t, err)
	task.DisabledTags = []string{"A"}
	r.PutTask(task)
	plant.Must(t, r.Tasks().Delete(ctx, task.Name))
	const rotated = "marked-rotated-password"
	source.PI.Basic.Password = new(rotated)
	r.PutEndpoint(source)
	_, err = owner.RevokeToken(ctx, "main")
	plant.Must(t, err)

	trail := func(filter api.AuditFilter) (lines []string) {
		list, err := owner.Audit(ctx, filter)
		plant.Must(t, err)
		plant.NoSecretIn(t, "the trail", fmt.Append(nil, list))
		plant.Equal(t, "the trail holds the new password", strings.Contains(fmt.Sprint(list), rotated), false)
		for _, e := range slices.Backward(list.Items) {
			plant.Equal(t, "made with the token", e.Caller == "token main", e.Kind != api.KindToken)
			line := fmt.Sprint(e.Action, " ", e.Kind, " ", e.Name+e.Tag)
			if e.Action == api.AuditChange || e.Action == api.AuditRepair {
				line += fmt.Sprint(" ", slices.Sorted(maps.Keys(e.Changes)))
			}
			lines = append(lines, line)
		}
		return lines
	}
	ofTask := []string{"add task feed", "repair task feed [start]", "pause task feed", "change task feed [disabled_tags]", "resume task feed", "destroy task feed"}
	plant.Equal(t, "all", trail(api.AuditFilter{}), slices.Concat(
		[]string{"add token main", "add endpoint plant", "add endpoint cloud", "create tag A", "add pattern boilers"},
		ofTask, []string{"change endpoint plant [secret_updated_at]", "revoke token main"}))
	plant.Equal(t, "a destroyed task's", trail(api.AuditFilter{Name: "FEED"}), ofTask)
	plant.Equal(t, "a pattern's", trail(api.AuditFilter{Name: "boilers"}), []string{"create tag A", "add pattern boilers"})
}
