package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

var errNotShown = errors.New("the server took the values, but the archive does not show them as they were sent; " +
	"check the PI Buffer Subsystem, and that an archive for their time is online")

// confirm reads back each delivery that the server did not plainly store, and learns from what it lacks.
func (d *Destination) confirm(ctx context.Context, all []*delivery) error {
	all = slices.DeleteFunc(all, func(v *delivery) bool { return !v.doubted && !v.accepted })
	if err := d.await(ctx, all); err != nil {
		return err
	}
	var spoiled []posting
	for _, v := range stillGoing(all) {
		spoiled = append(spoiled, posting{v, d.learnForms(v)})
	}
	// Fit may now drop the event, and then no later write would touch its slot.
	if err := d.post(ctx, manner{option: optionRemove, buffered: d.buffered}, spoiled); err != nil {
		return err
	}
	for _, p := range spoiled {
		if p.events != nil {
			p.err = connector.ErrRefit
		} else if err := d.conclude(ctx, p.delivery); err != nil {
			return err
		}
	}
	return nil
}

// await reads until the deliveries that were only accepted have arrived, or bufferWait is over.
func (d *Destination) await(ctx context.Context, all []*delivery) error {
	deadline := time.Now().Add(d.bufferWait)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := d.survey(ctx, all); err != nil {
			return err
		}
		all = slices.DeleteFunc(stillGoing(all), func(v *delivery) bool {
			return (!v.accepted && !d.buffered) || max(len(v.missing()), len(v.surplus())) <= len(v.refusals)
		})
		if len(all) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return d.probe(ctx, all)
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// probe asks the archive itself about the events that have not arrived, since a
// buffer keeps refusals to itself. In an empty slot, ReplaceOnly stores nothing.
func (d *Destination) probe(ctx context.Context, all []*delivery) error {
	postings := make([]posting, len(all))
	for i, v := range all {
		v.refusals, postings[i] = nil, posting{v, v.gather(func(s difference) []series.Value {
			if len(s.have) > 0 {
				return nil
			}
			return s.missing
		})}
	}
	return d.postByForm(ctx, manner{option: optionReplaceOnly}, postings)
}

// learnForms notes the forms that arrived, and those that the server made something else of. It returns what it made of them.
func (d *Destination) learnForms(v *delivery) (spoiled []series.Value) {
	lacking := map[form]int{}
	for _, event := range v.missing() {
		lacking[v.formOf(event)]++
	}
	for _, event := range v.want {
		f := v.formOf(event)
		if lacking[f]--; lacking[f] < 0 && !d.lessons.proven(f) {
			d.lessons.prove(f)
		}
	}
	for s := range v.differences() {
		strange := without(s.surplus, v.before)
		for _, event := range s.missing {
			if f := v.formOf(event); f.shape != ordinary && len(strange) > 0 {
				d.lessons.disprove(f, v.target.ID, event)
				spoiled, strange = append(spoiled, strange[0]), strange[1:]
			}
		}
	}
	return spoiled
}

// conclude gives a delivery that has been read back its outcome.
func (d *Destination) conclude(ctx context.Context, v *delivery) error {
	missing := v.missing()
	switch {
	case len(missing) == 0 && len(v.surplus()) == 0:
		return nil
	case len(missing) == 0 || len(missing) > len(v.refusals):
		v.err = errNotShown
		return nil
	}
	v.err = fmt.Errorf("write the value at %v: %w", missing[0].Time, v.refusals[0])
	only := func(statuses ...int) bool {
		return !slices.ContainsFunc(v.refusals, func(err error) bool { return !slices.Contains(statuses, transport.StatusOf(err)) })
	}
	if !only(http.StatusBadRequest, http.StatusConflict, http.StatusInternalServerError) {
		return nil
	}
	horizon, invalid := d.server.Load().horizon(), only(http.StatusBadRequest)
	if missing[len(missing)-1].Time > horizon {
		tags, err := d.pointsByID(ctx, []string{v.target.ID})
		if err != nil {
			return err
		}
		if tag, exists := tags[v.target.ID]; exists && !tag.Future {
			d.lessons.notePresent(v.target.ID)
			v.err = connector.ErrRefit
			return nil
		}
	}
	for _, event := range missing {
		switch f := v.formOf(event); {
		case invalid && f.shape != ordinary:
			d.lessons.disprove(f, v.target.ID, event)
			v.err = connector.ErrRefit
		// A point that takes nothing lacks a permission or an archive, and its values must wait for that.
		case len(missing) < len(v.want) && d.lessons.refuse(v.target.ID, event, invalid):
			v.err = connector.ErrRefit
		}
	}
	return nil
}
