package main

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// feature is something that a user does and waits for. It fails unless that succeeds.
type feature struct {
	label string
	use   func(context.Context, *user) error
}

// checkup spends its time waiting for a channel's heartbeat, so only the smallest and the largest shapes have it.
const checkup = "tagsync doctor, both sides"

// features are in an order in which each finds what it needs. Terraform works on all of a shape's tasks, and the others on one.
var features = []feature{
	{"terraform plan", terraform("plan -out=plan")},
	{"tagsync report", func(ctx context.Context, u *user) error {
		if err := u.run(ctx, u.Terraform, "show -json plan", "plan.json"); err != nil {
			return err
		}
		return command("report plan.json")(ctx, u)
	}},
	{"terraform apply, until caught up", terraform("apply plan")},
	{"terraform plan, empty", terraform("plan -detailed-exitcode")},
	{"terraform apply, every tag edited", terraform("apply -auto-approve -var=description=Edited")},
	{"terraform, four data sources", terraform("plan -var=reading=true -target=data.tagsync_endpoint.plant " +
		"-target=data.tagsync_tags.unit -target=data.tagsync_pairs.unit -target=data.tagsync_task_status.unit")},
	{"terraform, preview and sync action", terraform("apply -auto-approve -var=reading=true -invoke=action.tagsync_sync.unit")},
	{"terraform, verify action", terraform("apply -auto-approve -invoke=action.tagsync_verify.unit")},
	{"terraform, repair action", terraform("apply -auto-approve -invoke=action.tagsync_repair.unit")},
	{"terraform plan, importing", terraform("plan -state=other.tfstate -var=importing=true -var=description=Edited")},
	{"API, a page of pairs", func(ctx context.Context, u *user) error { return u.chooseTags(ctx) }},
	{"API, status and metrics", func(ctx context.Context, u *user) error { return u.fetch(ctx, api.RouteStatus, api.RouteMetrics) }},
	{"console, seven pages", console("", "tasks", "pattern?name=NAME", "task?name=NAME", "incidents", "runs", "audit")},
	{"console, a tag's plot and values", console("tag?pattern=NAME&tag=TAG", "values?pattern=NAME&tag=TAG")},
	{"console, all pairs and tags as CSV", console("pairs.csv?name=NAME", "tags.csv?name=NAME")},
	{"tagsync status", command("status")},
	{"tagsync preview", command("preview NAME")},
	{"tagsync sync", command("sync NAME --yes")},
	{"tagsync pairs", command("pairs NAME")},
	{"tagsync tags", command("tags NAME")},
	{"tagsync audit --csv", command("audit --csv")},
	{"tagsync runs, incidents", command("runs", "incidents")},
	{"tagsync values, of a day", command("values NAME TAG")},
	{"tagsync verify, of 10 minutes", command("verify NAME --start=*-10m")},
	{"tagsync verify, one tag", command("verify NAME --start=*-10m --tag=TAG")},
	{"tagsync repair, one tag", command("repair NAME --start=*-10m --tag=TAG")},
	{checkup, command("doctor plant", "doctor cloud")},
	{"tagsync pause, resume", command("pause NAME", "resume NAME")},
	{"tagsync backup, restore", command("backup backup.zip", "restore backup.zip --home=restored")},
	{"terraform destroy, the tasks", terraform("destroy -auto-approve -var=description=Edited -target=tagsync_task.unit")},
	{"tagsync load, 100,000 rows", command("load cloud old.csv --yes")},
	{"terraform destroy, the rest", terraform("destroy -auto-approve -var=description=Edited")},
}

func terraform(line string) func(context.Context, *user) error {
	return func(ctx context.Context, u *user) error { return u.run(ctx, u.Terraform, line, "output") }
}

func command(lines ...string) func(context.Context, *user) error {
	return func(ctx context.Context, u *user) (err error) {
		for i := 0; i < len(lines) && err == nil; i++ {
			err = u.run(ctx, u.Program, lines[i], "output")
		}
		return err
	}
}

func console(pages ...string) func(context.Context, *user) error {
	return func(ctx context.Context, u *user) (err error) {
		for i := 0; i < len(pages) && err == nil; i++ {
			err = u.fetch(ctx, api.RouteConsole+pages[i])
		}
		return err
	}
}
