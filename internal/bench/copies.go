package main

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

var copyRaces = []race{
	{"pi", 12 * time.Hour, inPI, asTask},
	{"cds", 12 * time.Hour, inCDS, asTask},
	{"sqlite", 6 * time.Hour, inSQLite("events"), asTask},
	{"postgres", 12 * time.Hour, inPostgres("events"), asTask},
}

// benchCopies backfills each kind of destination but CDF, each beside a bare loop that writes the same values.
func benchCopies(ctx context.Context, b *bench) error {
	return b.onTrack(ctx, func(t track) error {
		_, err := t.runAll(ctx, "copies", copyRaces)
		return err
	})
}

// asTask creates the generated tags, and runs a task of them to its end.
func asTask(ctx context.Context, s *served, _ venue, start, end time.Time) error {
	if err := s.apply(ctx, generatedTags); err != nil {
		return err
	}
	task := api.Task{Name: taskName, Pattern: taskName, HistoryStart: start.Format(time.RFC3339), HistoryEnd: new(end.Format(time.RFC3339))}
	if _, err := s.Client().Tasks().Put(ctx, "", api.Write[api.Task]{Spec: task}); err != nil {
		return err
	}
	state, err := s.AwaitTask(ctx, taskName, func(t api.TaskState) bool { return t.State == api.TaskFinished || t.State == api.TaskFailing })
	if err == nil && state.Error != "" {
		err = errors.New(state.Error)
	}
	return err
}
