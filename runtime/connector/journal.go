package connector

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Journal is a destination that can also keep incidents and a task's health, for its own users to see.
type Journal interface {
	// Publish creates or updates an entry for each incident, under its Reference.
	// Of an entry that exists, it changes only the end and the two repair marks.
	Publish(ctx context.Context, settings api.IncidentEvents, incidents []api.Incident) error
	// Unrepaired returns the entries, whoever wrote them, that overlap window, have
	// ended, and are not marked as repaired. It fills in Reference, Type, Subtype, Start and End.
	Unrepaired(ctx context.Context, settings api.IncidentEvents, window series.Range) ([]api.Incident, error)
	// Reference returns the name to publish a new incident under. It depends only on its arguments.
	Reference(settings api.IncidentEvents, task string, incident api.Incident) string
	// Report tells a pipeline that the task is alive or, with a failure text, that it is failing.
	Report(ctx context.Context, pipeline, failure string) error
}
