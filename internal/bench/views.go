package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	// viewLongerBy is how much more history shows that memory does not follow it, and flatWithin what still counts as flat.
	viewLongerBy = 10
	flatWithin   = 1.5
)

var parquetRace = race{"parquet", 12 * time.Hour, inFolder(parquetRows), asView(new("parquet"))}

var viewRaces = []race{
	parquetRace,
	{"csv", 24 * time.Hour, inFolder(lineRows(1)), asView(new("csv"))},
	{"jsonl", 16 * time.Hour, inFolder(lineRows(0)), asView(new("jsonl"))},
	{"sqlite-table", 4 * time.Hour, inSQLite(taskName), asView(nil)},
	{"postgres-table", 16 * time.Hour, inPostgres(taskName), asView(nil)},
	{"kafka", 8 * time.Hour, inKafka, asView(nil)},
}

// benchViews publishes recorded values to each kind of table and to a topic, each beside a bare loop that writes the same rows.
func benchViews(ctx context.Context, b *bench) error {
	return b.onTrack(ctx, func(t track) error {
		outcomes, err := t.runAll(ctx, "views", viewRaces)
		// The server does most of the work, which only the time shows.
		if o, ran := outcomes["postgres-table"]; ran {
			share := o.ours.perSecond() / o.limit.perSecond()
			b.target(share >= leastShare, "views: %.0f%% of a bare COPY's values a second to postgres-table (target: %.0f%%)", 100*share, 100*leastShare)
		}
		usual, ran := outcomes[parquetRace.to]
		if err != nil || !ran {
			return err
		}
		long := parquetRace
		long.history *= viewLongerBy
		longer, err := t.heat(ctx, long, fmt.Sprintf("parquet, %d times as long", viewLongerBy), t.tagsync)
		if err == nil {
			b.target(longer.peakMB <= flatWithin*usual.ours.peakMB, "views: %.2f times the memory for %d times the range (target: %.1f)", longer.peakMB/usual.ours.peakMB, viewLongerBy, flatWithin)
		}
		return err
	})
}

// asView runs a view of the generated tags to its end.
func asView(format *string) entry {
	return func(ctx context.Context, s *served, to venue, start, end time.Time) error {
		view := api.View{Queries: generatedTags.Queries, Format: format, HistoryStart: new(start.Format(time.RFC3339)), HistoryEnd: new(end.Format(time.RFC3339))}
		if to.endpoint.Kafka != nil {
			view.Topic = new(taskName)
		}
		return s.publish(ctx, api.TaskFinished, view)
	}
}

// publish creates a recorded view, and waits for it to reach a state.
func (s *served) publish(ctx context.Context, state string, view api.View) error {
	view.Name, view.Form, view.Source, view.Destination = taskName, api.RecordedView, "source", "destination"
	if view.Topic == nil {
		view.Table = new(taskName)
	}
	if _, err := s.Client().Views().Put(ctx, "", api.Write[api.View]{Spec: view}); err != nil {
		return err
	}
	for ; ; time.Sleep(statusEvery) {
		status, err := s.Client().Status(ctx)
		if err != nil || slices.ContainsFunc(status.Views, func(v api.ViewState) bool { return v.State == state }) {
			return err
		}
		if failure := status.Views[0].Inputs.Error; failure != "" {
			return errors.New(failure)
		}
	}
}

func postgresEndpoint(database *url.URL) api.Endpoint {
	port, _ := strconv.Atoi(database.Port()) // it is a listener's
	return api.Endpoint{Stage: &api.Stage{Postgres: &api.Postgres{
		Host: database.Hostname(), Port: &port, Database: database.Path[1:], Username: database.User.Username(), Password: new("unchecked"),
	}}}
}

// withPostgres runs do on a new server.
func withPostgres(do func(*url.URL, *sql.DB) error) (err error) {
	address, stop, err := postgres.Start()
	defer func() { err = errors.Join(err, stop()) }()
	if err != nil {
		return err
	}
	database, parseErr := url.Parse(address)
	db, openErr := sql.Open("pgx", address)
	if err := errors.Join(parseErr, openErr); err != nil {
		return err
	}
	return errors.Join(do(database, db), db.Close())
}
