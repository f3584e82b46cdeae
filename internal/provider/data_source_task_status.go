package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type taskStatusArguments struct {
	Name string `json:"name" doc:"The name of the task to report on."`
}

func newTaskStatusDataSource(s *session) datasource.DataSource {
	return &lookup[taskStatusArguments, api.TaskState]{
		session: s, name: "task_status",
		description: "How a task stands now: its lag, backfill, open incidents and rejected values. It asks only the runtime, so it works during any outage.",
		validate:    func(a taskStatusArguments) api.Problems { return api.CheckName("name", a.Name) },
		read: func(ctx context.Context, r reading[taskStatusArguments]) (api.TaskState, error) {
			state, err := r.runtime.TaskState(ctx, r.arguments.Name)
			return state, api.ReferredTo(api.NotFound, api.Path{"name"}, err)
		},
	}
}
