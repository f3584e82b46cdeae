package main

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

var copyRaces = []race{
	{"pi", 24 * time.Hour, inPI, asTask},
	{"cds", 12 * time.Hour, inCDS, asTask},
	{"sqlite", 8 * time.Hour, inSQLite("events"), asTask},
	{"postgres", 24 * time.Hour, inPostgres("events"), asTask},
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
	for ; ; time.Sleep(statusEvery) {
		state, err := s.Client().TaskState(ctx, taskName)
		if err != nil || state.State == api.TaskFinished {
			return err
		}
		if state.Error != "" {
			return errors.New(state.Error)
		}
	}
}
