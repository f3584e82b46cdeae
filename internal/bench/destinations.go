package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cds"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// benchDestinations times each kind of destination with default limits. It has no targets: the limits on requests decide most of it.
func benchDestinations(ctx context.Context, b *bench) error {
	const tags, every, history = 1000, 10 * time.Second, 3 * time.Hour
	fmt.Printf("%d tags with a value every %v, for %v, with %v a request. Requests are the destination's, a batch's parts included.\n", tags, every, history, latency)
	fmt.Printf("  %-8s %18s %18s %18s %18s %10s\n", "", "first plan", "create", "second plan", "backfill", "values/s")
	source, sourceErr := pi.New(pi.Config{Generate: tags, Every: every, Latency: latency})
	toCDF, cdfErr := cdf.New(cdf.Config{Latency: latency})
	toCDS, cdsErr := cds.New(cds.Config{Latency: latency})
	toPI, piErr := pi.New(pi.Config{Archive: "CENTRAL", Latency: latency})
	if err := errors.Join(sourceErr, cdfErr, cdsErr, piErr); err != nil {
		return err
	}
	sourceHost := httptest.NewServer(source)
	defer sourceHost.Close()
	for _, d := range []destination{
		{"CDF", toCDF, func() int64 { return toCDF.Stats().Requests }, cdfEndpoint},
		{"CDS", toCDS, func() int64 { return toCDS.Stats().Requests }, cdsEndpoint},
		{"PI", toPI, func() int64 { return toPI.Stats().Requests }, func(url string) api.Endpoint { return piEndpoint(url, "CENTRAL") }},
		{"stage", http.NotFoundHandler(), new(atomic.Int64).Load, func(string) api.Endpoint { return api.Endpoint{Stage: &api.Stage{}} }},
	} {
		if err := d.measure(ctx, b, sourceHost.URL, history, int64(tags*(history/every))); err != nil {
			return fmt.Errorf("%s: %w", d.label, err)
		}
	}
	return nil
}

func cdsEndpoint(url string) api.Endpoint {
	return api.Endpoint{CDS: &api.CDS{URL: url, Tenant: "any", Namespace: "any", OAuth: api.CDSOAuth{ClientID: "any", ClientSecret: new("simulated")}}}
}

type destination struct {
	label    string
	server   http.Handler
	requests func() int64
	endpoint func(url string) api.Endpoint
}

func (d destination) measure(ctx context.Context, b *bench, piURL string, history time.Duration, values int64) (err error) {
	host := httptest.NewServer(d.server)
	defer host.Close()
	s, err := b.start(ctx)
	if err != nil {
		return err
	}
	defer func() {
		_, stopErr := s.stop()
		err = errors.Join(err, stopErr)
	}()
	if err := s.connect(ctx, piURL, d.endpoint(host.URL)); err != nil {
		return err
	}
	var write api.Write[api.Pattern]
	plan := func() (err error) {
		write, err = s.plan(ctx, generatedTags)
		return err
	}
	line, took := fmt.Sprintf("  %-8s", d.label), time.Duration(0)
	for _, step := range []func() error{
		plan,
		func() error {
			_, err := s.Client().Patterns().Put(ctx, "", write)
			return err
		},
		plan,
		func() error {
			return s.catchUp(ctx, api.Task{HistoryStart: time.Now().Add(-history - time.Minute).Format(time.RFC3339)})
		},
	} {
		started, before := time.Now(), d.requests()
		if err := step(); err != nil {
			return err
		}
		took = time.Since(started)
		line += fmt.Sprintf(" %6.1f s %5d req", took.Seconds(), d.requests()-before)
	}
	// Only what reads back equal counts.
	result, err := s.Client().Verify(ctx, api.Selection{Task: taskName}, nil)
	if err != nil || result.Equal < values || len(result.Differences) > 0 {
		return errors.Join(err, fmt.Errorf("of %d values, verify found %+v", values, result.Comparison))
	}
	fmt.Printf("%s %10.0f\n", line, float64(result.Equal)/took.Seconds())
	return nil
}
