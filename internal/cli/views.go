package cli

import "github.com/tagsync/terraform-provider-tagsync/runtime/api"

var viewColumns = []column[api.ViewState]{
	{"VIEW", func(v api.ViewState) any { return v.Name }},
	{"KIND", func(v api.ViewState) any { return v.Kind }},
	{"STATE", func(v api.ViewState) any { return v.State }},
	{"MATCHES", func(v api.ViewState) any { return v.Matches }},
	{"BEHIND", func(v api.ViewState) any { return v.Behind }},
	{"ROWS", func(v api.ViewState) any { return v.Rows }},
	{"CORRECTIONS", func(v api.ViewState) any { return v.Corrections }},
	{"STOPPED TAGS", func(v api.ViewState) any { return v.Inputs.Stopped }},
	{"INCIDENTS", func(v api.ViewState) any { return v.Inputs.OpenIncidents }},
	{"LAST POLL", func(v api.ViewState) any { return v.Inputs.PolledAt }},
}
