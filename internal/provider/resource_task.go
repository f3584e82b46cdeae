package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newTaskResource(s *session) resource.Resource {
	return &managed[api.Task, api.TaskStatus]{
		session: s,
		description: "Moves the values of a pattern's pairs: history from history_start, and beside it, new values as they come. " +
			"It runs in the runtime, after Terraform has finished.",
	}
}
