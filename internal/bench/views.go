package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"github.com/parquet-go/parquet-go"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	viewTags       = 100
	parquetHistory = 12 * time.Hour
	copyHistory    = 4 * time.Hour
	// viewLongerBy is how much more history shows that memory does not follow it, and flatWithin what still counts as flat.
	viewLongerBy = 10
	flatWithin   = 1.5
)

// benchViews publishes recorded values to Parquet and PostgreSQL, each beside a bare loop that writes the same rows.
func benchViews(ctx context.Context, b *bench) (err error) {
	v := viewBench{bench: b, end: time.Now().UTC().Add(-time.Hour).Truncate(time.Hour)}
	if v.bareLoop, err = b.buildBareLoop(ctx); err != nil {
		return err
	}
	pi, err := b.Simulate(ctx, "pi", "--generate", strconv.Itoa(viewTags))
	if err != nil {
		return err
	}
	defer pi.Close()
	v.piURL = pi.URL
	fmt.Printf("%d tags with a value each second: %v to Parquet, and %v to PostgreSQL.\n", viewTags, parquetHistory, copyHistory)
	printUsageHeading()
	var bareFiles, files, longer, bareCopy, table usage
	for _, heat := range []struct {
		label   string
		history time.Duration
		run     func(context.Context, time.Duration) (usage, error)
		result  *usage
	}{
		{"bare loop to Parquet", parquetHistory, v.bareParquet, &bareFiles},
		{"view to Parquet", parquetHistory, v.toParquet, &files},
		{fmt.Sprintf("view, %d times as long", viewLongerBy), viewLongerBy * parquetHistory, v.toParquet, &longer},
		{"bare COPY", copyHistory, inPostgres(v.bareCopy), &bareCopy},
		{"view to PostgreSQL", copyHistory, inPostgres(v.toPostgres), &table},
	} {
		if *heat.result, err = heat.run(ctx, heat.history); err != nil {
			return fmt.Errorf("%s: %w", heat.label, err)
		}
		if want := int64(viewTags * (heat.history.Seconds() + 1)); heat.result.values != want {
			return fmt.Errorf("%s delivered %d rows of %d", heat.label, heat.result.values, want)
		}
		heat.result.print(heat.label)
	}
	toFiles, toTable := files.perCPUSecond()/bareFiles.perCPUSecond(), table.perSecond()/bareCopy.perSecond()
	b.target(toFiles >= 0.6, "views: %.0f%% of the bare loop's values per CPU-second to Parquet (target: 60%%)", 100*toFiles)
	b.target(toTable >= 0.5, "views: %.0f%% of a bare COPY's values a second to PostgreSQL (target: 50%%)", 100*toTable)
	b.target(longer.peakMB <= flatWithin*files.peakMB, "views: %.2f times the memory for %d times the range (target: %.1f)", longer.peakMB/files.peakMB, viewLongerBy, flatWithin)
	return nil
}

type viewBench struct {
	*bench
	bareLoop, piURL string
	end             time.Time
}

func (v viewBench) bare(ctx context.Context, history time.Duration, sink ...string) (usage, error) {
	return measure(contestantCommand(ctx, append([]string{v.bareLoop}, sink...), v.piURL, v.end.Add(-history), v.end))
}

func (v viewBench) bareParquet(ctx context.Context, history time.Duration) (usage, error) {
	folder, err := os.MkdirTemp(v.dir, "")
	if err != nil {
		return usage{}, err
	}
	u, err := v.bare(ctx, history, "--parquet", folder)
	if err == nil {
		u.values, err = parquetRows(folder)
	}
	return u, errors.Join(err, os.RemoveAll(folder))
}

func (v viewBench) bareCopy(ctx context.Context, history time.Duration, database *url.URL) (usage, error) {
	return v.bare(ctx, history, "--postgres", database.String())
}

func (v viewBench) toParquet(ctx context.Context, history time.Duration) (usage, error) {
	home, u, err := v.publish(ctx, history, api.Endpoint{Files: &api.Files{Folder: new("lake")}})
	if err == nil {
		u.values, err = parquetRows(filepath.Join(home, "files", "lake", taskName))
	}
	return u, errors.Join(err, os.RemoveAll(home))
}

func (v viewBench) toPostgres(ctx context.Context, history time.Duration, database *url.URL) (usage, error) {
	home, u, err := v.publish(ctx, history, postgresEndpoint(database))
	return u, errors.Join(err, os.RemoveAll(home))
}

// publish runs a view of the generated tags to its end, in a runtime of its own.
func (v viewBench) publish(ctx context.Context, history time.Duration, destination api.Endpoint) (home string, u usage, err error) {
	s, err := v.start(ctx)
	if err != nil {
		return "", u, err
	}
	if err = s.connect(ctx, v.piURL, destination); err == nil {
		err = s.publish(ctx, api.TaskFinished, api.View{
			Queries: generatedTags.Queries, HistoryStart: new(v.end.Add(-history).Format(time.RFC3339)), HistoryEnd: new(v.end.Format(time.RFC3339)),
		})
	}
	u, stopErr := s.stop()
	return string(s.Home), u, errors.Join(err, stopErr)
}

// publish creates a recorded view, and waits for it to reach a state.
func (s *served) publish(ctx context.Context, state string, view api.View) error {
	view.Name, view.Form, view.Table, view.Source, view.Destination = taskName, api.RecordedView, new(taskName), "source", "destination"
	if _, err := s.Client().Views().Put(ctx, "", api.Write[api.View]{Spec: view}); err != nil {
		return err
	}
	for ; ; time.Sleep(250 * time.Millisecond) {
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

// inPostgres gives a contestant a new server, and counts the rows that it left there.
func inPostgres(run func(context.Context, time.Duration, *url.URL) (usage, error)) func(context.Context, time.Duration) (usage, error) {
	return func(ctx context.Context, history time.Duration) (u usage, err error) {
		err = withPostgres(func(database *url.URL, db *sql.DB) (err error) {
			if u, err = run(ctx, history, database); err != nil {
				return err
			}
			return db.QueryRowContext(ctx, "SELECT count(*) FROM tagsync."+taskName).Scan(&u.values)
		})
		return u, err
	}
}

// parquetRows counts the rows of all files under a folder.
func parquetRows(folder string) (rows int64, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		table, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true))
		if err == nil {
			rows += table.NumRows()
		}
		return err
	})
	return rows, err
}
