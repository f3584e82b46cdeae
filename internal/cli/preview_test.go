package cli_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestPreviewListsTheWholeSet(t *testing.T) {
	p, r := plant.Connected(t, "DRIFTS", "GOES")
	isolate(t, r.Home)
	pattern := plant.Pattern()
	pattern.PreviewLimit = new(1)
	r.Apply(pattern)
	const header = "action,tag,key,property,old,new,reason,properties\n"
	printed := func(code int, args ...string) string {
		var stdout, stderr strings.Builder
		plant.Equal(t, "exit code", cli.Run(t.Context(), append([]string{"preview"}, args...), nil, &stdout, &stderr), code)
		return stdout.String()
	}
	plant.Equal(t, "with nothing to do", printed(0, "boilers", "--csv"), header)

	plant.Must(t, p.PI.DeletePoint("GOES"))
	p.EditSeries("pi:DRIFTS", `{"unit": {"set": "=1+1"}}`)
	p.CreateSeries(plant.Series{ExternalID: "pi:CLASH", IsString: true})
	p.AddTags("NEW1", "NEW2", "CLASH")
	created := func(tag, id string) string {
		return "create," + tag + ",pi:" + tag + `,,,,,"isStep: ""false"", metadata.pointid: ""` + id + `"", metadata.pointtype: ""Float32"", name: ""` + tag + `"""` + "\n"
	}
	rows := header + "orphan,GOES,pi:GOES,,,,,\nupdate,DRIFTS,pi:DRIFTS,unit,'=1+1,,,\n" + created("NEW1", "3") + created("NEW2", "4") +
		`conflict,CLASH,,,,,"""pi:CLASH"" is of type string, which cannot hold Float32 values; use another mapping.key for this tag",` + "\n"
	plant.Equal(t, "beyond preview_limit", printed(2, "boilers", "--csv"), rows)
	plant.Contains(t, printed(2, "boilers", "--all"), "boilers: 2 to create, 1 to update, 1 to orphan.", "create NEW2 pi:NEW2")

	plan := r.Plan(pattern)
	p.AddTags("LATE")
	requests := p.PI.Stats().Requests
	plant.Equal(t, "behind a digest", printed(2, "--digest", plan.Changes.Digest, "--csv"), rows)
	plant.Equal(t, "requests to PI", p.PI.Stats().Requests, requests)
	_, err := r.TryApply(pattern, plan)
	plant.Must(t, err)
	plant.Contains(t, run(t, 1, "preview", "--digest", plan.Changes.Digest), "--digest: the runtime has no changes", "tagsync audit")
	plant.Contains(t, run(t, 1, "preview"), "name either a pattern or")

	pattern.CreateMissing, pattern.UpdateOnDrift = new(api.Never), new(api.Never)
	r.Apply(pattern)
	p.EditSeries("pi:DRIFTS", `{"unit": {"set": "psi"}}`)
	plant.Contains(t, printed(2, "boilers", "--csv"), "out of sync,DRIFTS,,,,,update_on_drift is never, missing,LATE,,,,,create_missing is never")
}

func TestSetThatAGuardRefusesCanBeListedButNotApplied(t *testing.T) {
	p, r := plant.Connected(t, "A", "B")
	isolate(t, r.Home)
	pattern := plant.Pattern()
	pattern.MaxCreates = new(1)
	_, err := r.TryPlan(pattern)
	plant.WantError(t, err, api.Invalid, "max_creates", "lists them all")
	command := strings.Fields(strings.Split(err.Error(), "`")[1])
	plant.Contains(t, run(t, 2, command[1:]...), "create,A,pi:A", "create,B,pi:B")
	_, err = r.TryApply(pattern, api.Preview{Changes: api.Changes{Digest: command[3]}})
	plant.WantError(t, err, api.Invalid, "max_creates", "more than the limit of 1")
	p.WantKeys()
}
