package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// spacing lies on no destination's grid, so that each has to round.
	spacing = 13*time.Millisecond + 437100*time.Nanosecond
	// cleanUpTime bounds the removal of what was written, which goes on after the caller has gone.
	cleanUpTime = 5 * time.Minute
)

// scratchPad writes to the scratch tag as a task would, and remembers where.
type scratchPad struct {
	*Exam
	tag    plan.Existing
	target connector.Target
	// next is the time of the last new event.
	next series.Time
	// sent holds every event that may have been stored, and landed says that one was seen to be.
	sent   []series.Value
	landed bool
	// first holds the events of the first check, once the tag has shown them.
	first []series.Value
}

func (p *scratchPad) point() connector.Point {
	return connector.Point{ID: series.TagID(p.tag.ID), Type: series.Type(p.tag.Type)}
}

// event returns one at a new time, with the number or a text made of it.
func (p *scratchPad) event(number float64) series.Value {
	if p.next = p.next.Add(spacing); p.target.SourceType.Textual() {
		return series.Value{Time: p.next, Kind: series.Text, Text: fmt.Sprintf(`tagsync doctor "%g" °C`, number)}
	}
	return series.Value{Time: p.next, Number: number}
}

// put writes events, and waits until their span holds just them. It returns them as they are held, and why any is changed.
func (p *scratchPad) put(ctx context.Context, events ...series.Value) (held []series.Value, loss string, err error) {
	for refitted := false; ; refitted = true {
		fitted := p.Destination.Fit(p.target, series.ColumnOf(events...), func(l connector.Loss) { loss = l.Reason })
		if held = fitted.Values(); len(held) < len(events) {
			return nil, loss, connector.Unmet("Such a value is %s.", loss)
		}
		if ctx.Err() != nil {
			return nil, loss, ctx.Err()
		}
		p.sent = append(p.sent, held...)
		// A write that was given up could land after the clean-up, and so could one that does not show yet.
		err = outcome(p.Destination.Write(context.WithoutCancel(ctx), []connector.Item{{Target: p.target, Events: fitted}}))
		if refitted || !errors.Is(err, connector.ErrRefit) {
			break
		}
	}
	if err == nil {
		err = p.await(context.WithoutCancel(ctx), spanOf(p.Destination, held), held)
	}
	return held, loss, err
}

func outcome(outcomes []connector.Outcome, err error) error {
	if err != nil {
		return err
	}
	return outcomes[0].Err
}

// ours returns what a window holds at the times that were written to.
func (p *scratchPad) ours(ctx context.Context, window series.Range) ([]series.Value, error) {
	held, err := read(ctx, p.Destination, p.target, window, 1000)
	held = slices.DeleteFunc(held, func(v series.Value) bool {
		return !slices.ContainsFunc(p.sent, func(sent series.Value) bool { return sent.Time == v.Time })
	})
	p.landed = p.landed || len(held) > 0
	return held, err
}

// await allows for a server that shows a change only after a while.
func (p *scratchPad) await(ctx context.Context, window series.Range, want []series.Value) error {
	deadline := time.Now().Add(p.Patience)
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		held, err := p.ours(ctx, window)
		switch {
		case err != nil || sameEvents(held, want):
			return err
		case !time.Now().After(deadline):
		case len(held) == len(want):
			return connector.Unmet("After %v, the tag holds other values than were sent.", p.Patience)
		default:
			return connector.Unmet("After %v, the tag holds %s where it should hold %d.", p.Patience, api.Count(len(held), "value"), len(want))
		}
		if err := wait.Sleep(ctx, min(pause, time.Until(deadline))); err != nil {
			return err
		}
	}
}

func (p *scratchPad) withdraw(ctx context.Context, events []series.Value) error {
	return outcome(p.Destination.Withdraw(ctx, []connector.Item{{Target: p.target, Events: series.ColumnOf(events...)}}))
}

// run cleans up however the checks end. Its error means that nothing was written.
func (p *scratchPad) run(ctx context.Context) error {
	if p.halted == "" {
		if err := p.begin(ctx); err != nil {
			return err
		}
	}
	p.Exam.run(ctx, p.checks()...)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	seen, err := p.cleanUp(ctx)
	if _, worded := errors.AsType[*connector.Finding](err); err != nil && !worded {
		err = &connector.Finding{Text: "The test values could not be removed.", Cause: err}
	}
	p.note(connector.Check{
		Name: "clean-up", Means: "The scratch tag may still hold test values.", Next: "It held no values before, so unless something else has written to it since, remove all that it has.",
	}, seen, err)
	return nil
}

func (p *scratchPad) cleanUp(ctx context.Context) (string, error) {
	if p.sent == nil {
		return "", connector.Skip("Nothing was written.")
	}
	span := spanOf(p.Destination, p.sent)
	held, err := p.ours(ctx, span)
	switch {
	case err != nil:
		return "", err
	case !p.landed:
		return "", connector.Skip("The tag shows none of the test values. If a buffer still holds them, remove them once they arrive.")
	case len(held) > 0:
		err = p.withdraw(ctx, held)
	}
	if err == nil {
		err = p.await(ctx, span, nil)
	}
	return "The tag holds none of the test values any more.", err
}
