// Package doctor checks whether a real server behaves as tagsync takes it to, and words a report that can be published.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const usualPatience = 15 * time.Second

// Exam is one checkup of an endpoint. It makes one call at a time.
type Exam struct {
	Endpoint api.Endpoint
	// Those of these three that the endpoint can be used as are set.
	Source      connector.Source
	Destination connector.Destination
	Outlet      connector.Outlet
	// Views checks the table or topic of each view that publishes to the endpoint.
	Views []func(context.Context) error
	// Scratch is nil where nothing may be written.
	Scratch *Scratch
	// Private adds each failure's error to the report.
	Private bool
	// Patience bounds each wait for something to happen. Zero means 15 seconds.
	Patience time.Duration

	report api.Checkup
	facts  api.ServerFacts
	// halted is why no more is asked of the server.
	halted string
}

// Run returns an error only for a scratch tag that may not be used, or once ctx ends.
func (e *Exam) Run(ctx context.Context) (api.Checkup, error) {
	e.Patience, e.halted = cmp.Or(e.Patience, usualPatience), ""
	e.report = api.Checkup{Version: api.Version, Platform: runtime.GOOS + "/" + runtime.GOARCH, Type: e.Endpoint.Type(), Settings: describe(e.Endpoint)}
	examiner, examines := e.Destination.(connector.Examiner)
	var before transport.Traffic
	if examines {
		before = examiner.Limiter().Traffic()
	}
	if e.run(ctx, e.login()); e.report.Count(api.CheckPassed) == 0 {
		e.halted = "The login failed."
	}
	var pad *scratchPad
	if e.Scratch != nil && e.halted == "" {
		var err error
		if pad, err = e.claim(ctx); err != nil {
			return api.Checkup{}, err
		}
	}
	if examines {
		e.run(ctx, examiner.Checks(e.facts, e.Patience)...)
	}
	if sampler, samples := e.Destination.(connector.Sampler); samples {
		e.run(ctx, (&sampling{Exam: e, sampler: sampler}).checks()...)
	}
	if e.Outlet != nil {
		e.run(ctx, e.views())
	}
	if pad != nil {
		if err := pad.run(ctx); err != nil {
			return api.Checkup{}, err
		}
	} else if e.Destination != nil {
		e.note(connector.Check{Name: "write"}, "", connector.Skip("%s", cmp.Or(e.halted, "No scratch tag was given, so nothing was written.")))
	}
	if examines {
		seen, err := throttling(before, examiner.Limiter().Traffic())
		e.note(throttlingCheck, seen, err)
	}
	return e.report, ctx.Err()
}

func (e *Exam) run(ctx context.Context, checks ...connector.Check) {
	for _, check := range checks {
		if e.halted != "" {
			e.note(check, "", connector.Skip("%s", e.halted))
			continue
		}
		seen, err := check.Run(ctx)
		// More requests would only add to a server's trouble, or lock the account.
		if e.note(check, seen, err); isOutage(err) || ctx.Err() != nil {
			e.halted = "The server had stopped answering."
		}
	}
}

func (e *Exam) note(check connector.Check, seen string, err error) {
	result := api.Check{Name: check.Name, Outcome: api.CheckPassed, Seen: seen}
	finding, worded := errors.AsType[*connector.Finding](err)
	switch {
	case err == nil:
	case worded && finding.Skipped:
		result.Outcome, result.Seen = api.CheckSkipped, finding.Text
	default:
		result.Outcome, result.Seen, result.Means, result.Next = api.CheckFailed, publicCause(err), check.Means, check.Next
		if setting, blamed := errors.AsType[*connector.SettingError](err); blamed && len(setting.Path) > 0 {
			result.Next = fmt.Sprintf("Check the endpoint's setting %s. With --private, the error says how.", api.Path{e.report.Type}.At(setting.Path...))
		} else if isOutage(err) {
			result.Means, result.Next = "The check could not finish, so the behaviour is unknown.", "Run the doctor again once the server answers."
		}
		if worded {
			err = finding.Cause
		}
		if e.Private && err != nil {
			result.Error = err.Error()
		}
	}
	e.report.Checks = append(e.report.Checks, result)
}

func (e *Exam) login() connector.Check {
	return connector.Check{
		Name: "login", Means: "tagsync cannot use this endpoint.", Next: "Run the doctor with --private: the error says what to change.",
		Run: func(ctx context.Context) (seen string, err error) {
			e.facts, err = connector.Probe(ctx, e.Destination, e.Outlet)
			seen = "The endpoint is reached, and takes these settings."
			if version := connector.PublicVersion(e.facts.ServerVersion); version != "" && e.Source == nil {
				seen += " Its version is " + version + "."
			}
			return seen, err
		},
	}
}

func (e *Exam) views() connector.Check {
	return connector.Check{
		Name: "views", Means: "A view cannot publish.", Next: "Run the doctor with --private: the error names the table or topic, and what to change.",
		Run: func(ctx context.Context) (string, error) {
			if len(e.Views) == 0 {
				return "", connector.Skip("No view publishes to this endpoint.")
			}
			for _, check := range e.Views {
				if err := check(ctx); err != nil {
					return "", err
				}
			}
			return "Nothing is in the way of the table or topic of " + api.Count(len(e.Views), "view") + ".", nil
		},
	}
}

var throttlingCheck = connector.Check{
	Name: "throttling", Means: "The server is overloaded or limits this client, so copying slows down.",
	Next: "Lower the endpoint's limits.requests_per_second and limits.concurrency.",
}

// throttling counts the requests of tasks too, which are what would overload a server.
func throttling(before, after transport.Traffic) (string, error) {
	answered, throttled := after.Answered-before.Answered, after.Throttled-before.Throttled
	switch {
	case throttled > 0:
		return "", connector.Unmet("%d of the runtime's %d requests meanwhile got 429 or 503.", throttled, answered+throttled)
	case answered == 0:
		return "", connector.Skip("No request was answered.")
	}
	return fmt.Sprintf("None of the runtime's %s meanwhile was throttled.", api.Count(answered, "request")), nil
}

// describe names the ways in which an endpoint is set up, and repeats no text of its settings.
func describe(e api.Endpoint) []string {
	return append(e.Ways(), fmt.Sprintf("%g requests a second", e.Load().RequestsPerSecond), fmt.Sprintf("%d at once", e.Load().Concurrency))
}
