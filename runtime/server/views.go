package server

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

func views(routes huma.API, c *control.Control) {
	resource(routes, c.GetView, c.PutView, c.DeleteView)
	command(routes, "preview-view", api.RouteViewPreview, api.RolePlan, c.PreviewView)
}

func (s samples) view(v api.ViewState) {
	for _, state := range taskStates {
		s.with("state", state).gauge("view_state", "1 for the state that the view is in.", truth(v.State == state))
	}
	for state, n := range v.Inputs.States {
		s.with("state", state).gauge("view_tags", "The tags that it reads, in each state.", float64(n))
	}
	for action, n := range map[string]int64{"published": v.Rows, "corrected": v.Corrections} {
		s.with("action", action).counter("view_rows_total", "Rows that the destination has taken.", float64(n))
	}
	s.gauge("view_matches", "The tags, attributes or elements that it selects.", float64(v.Matches))
	s.gauge("view_matches_behind", "The matches with rows still to publish or correct.", float64(v.Behind))
	s.gauge("view_open_incidents", "Incidents that are not repaired yet.", float64(v.Inputs.OpenIncidents))
	s.timestamp("view_last_poll_timestamp_seconds", "When all tags were last polled.", v.Inputs.PolledAt)
	s.timestamp("view_last_match_timestamp_seconds", "When the matches were last looked for.", v.MatchedAt)
}
