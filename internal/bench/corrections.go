package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// benchCorrections times late and edited values into a streaming view's table, with default settings. The channels' tick of a second is the baseline.
func benchCorrections(ctx context.Context, b *bench) error {
	const tags, every, count = 1000, time.Minute, 20
	fmt.Printf("A view of %d tags with a value every %v, in PostgreSQL, by channels that tick each second.\n", tags, every)
	start := time.Now().Truncate(time.Second).Add(-2 * time.Hour)
	source, err := pi.New(pi.Config{Generate: tags, Every: every, Stagger: true})
	if err != nil {
		return err
	}
	err = source.AddPoint(pi.Point{Name: correctedTag, Compressing: true})
	for i := range count + 2 {
		err = errors.Join(err, source.Insert(correctedTag, pi.Event{Time: start.Add(time.Duration(i) * time.Minute), Value: 1.0}))
	}
	if err != nil {
		return err
	}
	host := httptest.NewServer(source)
	defer host.Close()
	return withPostgres(func(database *url.URL, db *sql.DB) (err error) {
		s, err := b.start(ctx)
		if err != nil {
			return err
		}
		defer func() {
			_, stopErr := s.stop()
			err = errors.Join(err, stopErr)
		}()
		if err = s.connect(ctx, host.URL, postgresEndpoint(database)); err == nil {
			err = s.publish(ctx, api.TaskFollowing, api.View{Tags: []string{correctedTag}, Queries: generatedTags.Queries, HistoryStart: new(start.Format(time.RFC3339))})
		}
		var delays []time.Duration
		for i := 0; i < count && err == nil; i++ {
			// Edits and late inserts take turns, at all phases of the tick.
			time.Sleep(time.Duration(i) * time.Second / count)
			event, made := pi.Event{Time: start.Add(time.Duration(i)*time.Minute + time.Duration(i%2)*time.Second), Value: 2.0}, time.Now()
			if err = source.Replace(correctedTag, event); err == nil {
				err = awaitRow(ctx, db, event)
			}
			delays = append(delays, time.Since(made))
		}
		if err == nil {
			slices.Sort(delays)
			b.target(delays[count-1] <= 10*time.Second, "corrections: the slowest of %d late or edited values reaches the table in %.2f s, and the median in %.2f s (target: 10)",
				count, delays[count-1].Seconds(), delays[count/2].Seconds())
		}
		return err
	})
}

func awaitRow(ctx context.Context, db *sql.DB, event pi.Event) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for found := false; !found; time.Sleep(50 * time.Millisecond) {
		query := "SELECT count(*) = 1 FROM tagsync." + taskName + " WHERE time_ns = $1 AND name = $2 AND value = $3"
		if err := db.QueryRowContext(ctx, query, event.Time.UnixNano(), correctedTag, event.Value).Scan(&found); err != nil {
			return fmt.Errorf("wait for the correction at %v: %w", event.Time, err)
		}
	}
	return nil
}
