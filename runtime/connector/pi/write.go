package pi

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Write implements connector.Sink. PI has no write that can be repeated and also keeps events that
// share a timestamp, so it reads the slots and sends the difference, and never sends that twice.
func (d *Destination) Write(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.deliver(ctx, items, func(*delivery) {})
}

// Withdraw implements connector.Sink. It leaves the archive's own events.
func (d *Destination) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.deliver(ctx, items, func(v *delivery) { v.want = nil })
}

func (d *Destination) deliver(ctx context.Context, items []connector.Item, adjust func(*delivery)) ([]connector.Outcome, error) {
	room := spareRooms.Get().(*deliveryRoom)
	defer spareRooms.Put(room)
	all, spans := room.deliveries(items), make(map[string]series.Range, len(items))
	var busy []*delivery
	for _, v := range all {
		if adjust(v); len(v.slots) > 0 {
			busy, spans[v.target.ID] = append(busy, v), v.span()
		}
	}
	release, err := d.turns.take(ctx, spans)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := d.learnOwnStates(ctx, busy); err != nil {
		return nil, err
	}
	if err := d.reconcile(ctx, busy); err != nil {
		return nil, err
	}
	outcomes := make([]connector.Outcome, len(all))
	for i, v := range all {
		outcomes[i].Err = v.err
	}
	return outcomes, nil
}

// reconcile makes one attempt at the deliveries, and starts afresh with those whose request was rejected whole.
func (d *Destination) reconcile(ctx context.Context, all []*delivery) error {
	for _, v := range all {
		v.attempt = attempt{}
	}
	for _, phase := range []func(context.Context, []*delivery) error{d.survey, d.clearSlots, d.fillSlots, d.confirm} {
		if err := phase(ctx, stillGoing(all)); err != nil {
			return err
		}
	}
	rejected := slices.DeleteFunc(slices.Clone(all), func(v *delivery) bool { return v.rejection == nil })
	switch {
	case len(rejected) == 0:
		return nil
	case errors.Is(rejected[0].rejection, errBodyLowered):
		return d.reconcile(ctx, rejected)
	case len(all) == 1:
		all[0].err = fmt.Errorf("write values: %w", all[0].rejection)
		return d.explain(ctx, map[string]*error{all[0].target.ID: &all[0].err})
	}
	_, err := connector.InHalves(rejected, func(half []*delivery) ([]struct{}, error) { return nil, d.reconcile(ctx, half) })
	return err
}

// replaceable reports whether one event can be put over another, which leaves no hole.
func (d *Destination) replaceable(v *delivery, s difference) bool {
	return len(s.have) == 1 && len(s.surplus) == 1 && len(s.want) == 1 && d.lessons.proven(v.formOf(s.want[0]))
}

// clearSlots empties each slot that holds too much, as a server may not let us choose among the events of one instant.
// A buffer may still hold an earlier attempt's events, which no read shows. It keeps
// its order, so removing what is missing before it is inserted leaves one of each.
func (d *Destination) clearSlots(ctx context.Context, all []*delivery) error {
	var postings []posting
	var cleared []*delivery
	for _, v := range all {
		if v.before = v.have; len(v.have) == 0 && !d.buffered {
			continue
		}
		events := v.gather(func(s difference) []series.Value {
			switch {
			case d.replaceable(v, s):
				return nil
			case d.buffered:
				return append(s.removable(), s.missing...)
			case len(s.surplus) > 0:
				return s.removable()
			}
			return nil
		})
		if events != nil {
			postings, cleared, v.doubted = append(postings, posting{v, events}), append(cleared, v), true
		}
	}
	if err := d.post(ctx, manner{option: optionRemove, buffered: d.buffered}, postings); err != nil {
		return err
	}
	for _, v := range cleared {
		if v.refusals != nil {
			v.err = fmt.Errorf("remove values: %w", v.refusals[0])
		}
	}
	if d.buffered {
		return nil
	}
	// A removal may do nothing and not say so.
	return d.survey(ctx, stillGoing(cleared))
}

// fillSlots never lets the archive compress, so it does not matter whether a point does.
func (d *Destination) fillSlots(ctx context.Context, all []*delivery) error {
	var replacements, insertions []posting
	for _, v := range all {
		// Most writes are to slots that hold nothing.
		if len(v.have) == 0 {
			insertions = append(insertions, posting{v, v.want})
			continue
		}
		var replaced, inserted []series.Value
		for s := range v.differences() {
			switch {
			case d.replaceable(v, s):
				replaced = append(replaced, s.want...)
			case d.buffered:
				inserted = append(inserted, s.want...)
			default:
				inserted = append(inserted, s.missing...)
			}
		}
		replacements, insertions = append(replacements, posting{v, replaced}), append(insertions, posting{v, inserted})
	}
	if err := d.noteLookalikes(ctx, slices.Concat(replacements, insertions)); err != nil {
		return err
	}
	if err := d.post(ctx, manner{option: optionReplace, buffered: d.buffered}, replacements); err != nil {
		return err
	}
	return d.postByForm(ctx, manner{option: optionInsert, buffered: d.buffered}, insertions)
}
