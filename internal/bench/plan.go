package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	latency     = 50 * time.Millisecond
	tagsPerPage = 1000

	quickstartPattern = "tagsync_pattern.plant"
)

// planTimes is how long `terraform plan` took before the tags existed, and after.
type planTimes struct{ first, again time.Duration }

// benchPlan runs real Terraform on the quickstart. The baseline only fetches the same pages, one after another.
func benchPlan(ctx context.Context, b *bench) error {
	const some, many = 100_000, 1_000_000
	fmt.Printf("terraform plan on tags chosen by a name mask, to CDF, with %v a request.\n", latency)
	var small planTimes
	err := b.withSite(ctx, some, func(s *site) (err error) {
		small, err = s.planTwice(ctx, quickstartPattern, func(label string, took time.Duration, requests [2]int64) error {
			baseline, err := s.fetchPages(ctx)
			b.target(took <= baseline, "plan, %d tags, %s: %.1f s (target: the %.1f s of fetching the pages)", some, label, took.Seconds(), baseline.Seconds())
			b.target(max(requests[0], requests[1]) <= some/tagsPerPage*115/100,
				"plan, %d tags, %s: %d requests to PI and %d to CDF (target: about %d each)", some, label, requests[0], requests[1], some/tagsPerPage)
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	return b.withSite(ctx, many, func(s *site) error {
		references := []time.Duration{small.first, small.again}
		if _, err := s.planTwice(ctx, quickstartPattern, func(label string, took time.Duration, _ [2]int64) error {
			ratio := took.Seconds() / references[0].Seconds()
			references = references[1:]
			spent, err := sample(s.cmd.Process.Pid)
			b.target(ratio <= 12, "plan, %d tags, %s: %.1f s, %.1f times as long (target: 12)", many, label, took.Seconds(), ratio)
			b.target(spent.peakMB < 1000, "plan, %d tags, %s: %.0f MB at most so far (target: under 1000)", many, label, spent.peakMB)
			return err
		}); err != nil {
			return err
		}
		return s.judgeState(b)
	})
}

// site is the quickstart with a runtime and two slow simulators.
type site struct {
	*served
	tags          int
	pi            *pi.Server
	cdf           *cdf.Server
	piURL, cdfURL string
}

func (b *bench) withSite(ctx context.Context, tags int, do func(*site) error) error {
	source, piErr := pi.New(pi.Config{Generate: tags, Latency: latency})
	destination, cdfErr := cdf.New(cdf.Config{Latency: latency})
	if err := errors.Join(piErr, cdfErr); err != nil {
		return err
	}
	piHost, cdfHost := httptest.NewServer(source), httptest.NewServer(destination)
	defer piHost.Close()
	defer cdfHost.Close()
	runtime, err := b.start(ctx)
	if err != nil {
		return err
	}
	runtime.Env = append(runtime.Env, "TF_VAR_pi_server="+piHost.URL, "TF_VAR_cdf_cluster="+cdfHost.URL)
	if err = runtime.Init(ctx); err == nil {
		err = do(&site{runtime, tags, source, destination, piHost.URL, cdfHost.URL})
	}
	_, stopErr := runtime.stop()
	return errors.Join(err, stopErr)
}

// planTwice plans, applies and plans again, leaving the task out.
func (s *site) planTwice(ctx context.Context, target string, judge func(label string, took time.Duration, requests [2]int64) error) (times planTimes, err error) {
	plan := func(label string, took *time.Duration, flag string) error {
		piBefore, cdfBefore := s.pi.Stats().Requests, s.cdf.Stats().Requests
		before, beforeErr := sample(s.cmd.Process.Pid)
		u, err := measure(s.Command(ctx, s.Terraform, "plan", "-target="+target, flag))
		after, afterErr := sample(s.cmd.Process.Pid)
		if *took = u.wall; err != nil || beforeErr != nil || afterErr != nil {
			return errors.Join(err, beforeErr, afterErr)
		}
		fmt.Printf("  The plan took %.1f CPU-seconds in Terraform and the provider, and %.1f in the runtime.\n", u.cpu.Seconds(), (after.cpu - before.cpu).Seconds())
		return judge(label, u.wall, [2]int64{s.pi.Stats().Requests - piBefore, s.cdf.Stats().Requests - cdfBefore})
	}
	if err := plan("all Missing", &times.first, "-out=plan"); err != nil {
		return times, err
	}
	applied, err := measure(s.Command(ctx, s.Terraform, "apply", "plan"))
	if made := s.cdf.Stats().Series; err != nil || made != int64(s.tags) {
		return times, errors.Join(err, fmt.Errorf("the apply made %d of %d tags", made, s.tags))
	}
	fmt.Printf("  The apply created %d tags in %.1f s.\n", s.tags, applied.wall.Seconds())
	return times, plan("all Found", &times.again, "-detailed-exitcode")
}

// fetchPages asks for what a plan asks for, and decodes none of it.
func (s *site) fetchPages(ctx context.Context) (time.Duration, error) {
	var server struct{ WebID string }
	started := time.Now()
	err := s.getPI(ctx, "dataservers?name=PISRV01", func(body io.Reader) error { return json.NewDecoder(body).Decode(&server) })
	for first := 0; first < s.tags && err == nil; first += tagsPerPage {
		err = s.fetchPage(ctx, server.WebID, fmt.Sprint("startIndex=", first), tagsPerPage, func(n int) string { return fmt.Sprintf("SIM.%07d", first+n+1) })
	}
	return time.Since(started), err
}

// fetchPage lists the points that a query selects, and then looks up as many tags in CDF.
func (s *site) fetchPage(ctx context.Context, serverID, query string, tags int, name func(n int) string) error {
	const fields = "Items.Id;Items.Name;Items.Descriptor;Items.PointClass;Items.PointType;Items.DigitalSetName;Items.EngineeringUnits;Items.Zero;Items.Span;Items.Step"
	items := make([]map[string]string, tags)
	for n := range items {
		items[n] = map[string]string{"externalId": "pi:" + name(n)}
	}
	return errors.Join(
		s.getPI(ctx, fmt.Sprintf("dataservers/%s/points?%s&maxCount=%d&selectedFields=%s", serverID, query, tagsPerPage, strings.ReplaceAll(fields, ";", "%3B")), discard),
		postCDF(ctx, s.cdfURL, "/timeseries/byids", map[string]any{"items": items, "ignoreUnknownIds": true}, nil))
}

func (s *site) getPI(ctx context.Context, route string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.piURL+"/piwebapi/"+route, nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth("any", "any")
	return fetch(request, read)
}
