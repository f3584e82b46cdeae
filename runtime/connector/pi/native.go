package pi

import (
	"context"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func isNative(v series.Value) bool { return v.Quality&series.Native != 0 }

// noteLookalikes comes before the write, so that a crash cannot leave a copy that passes for the archive's own.
func (d *Destination) noteLookalikes(ctx context.Context, postings []posting) error {
	var stamps []series.Stamp
	for _, p := range postings {
		for i := range p.events {
			if event := &p.events[i]; event.LooksNative() {
				stamps = append(stamps, series.Stamp{Tag: p.target.ID, Time: event.Time})
			}
		}
	}
	if err := d.register.NoteWritten(ctx, stamps); err != nil {
		return fmt.Errorf("record the system states to be written: %w", err)
	}
	return nil
}

// candidates are events that have been read, and that the archive may have added.
type candidates struct {
	stamps []series.Stamp
	marks  []func()
}

func (c *candidates) add(target connector.Target, at series.Time, mark func()) {
	c.stamps, c.marks = append(c.stamps, series.Stamp{Tag: target.ID, Time: at}), append(c.marks, mark)
}

func (c *candidates) addColumn(target connector.Target, events series.Column) {
	for i := range events.Len() {
		if v := events.At(i); v.LooksNative() {
			v.Quality |= series.Native
			c.add(target, v.Time, func() { events.Set(i, v) })
		}
	}
}

func (c *candidates) addDelivery(v *delivery) {
	for i, event := range v.have {
		if event.LooksNative() {
			c.add(v.target, event.Time, func() { v.have[i].Quality |= series.Native })
		}
	}
}

// markNative flags the candidates that tagsync did not write.
func (d *Destination) markNative(ctx context.Context, c candidates) error {
	written, err := d.register.Written(ctx, c.stamps)
	if err != nil {
		return fmt.Errorf("look up the system states that were written: %w", err)
	}
	for i, stamp := range c.stamps {
		if !written[stamp] {
			c.marks[i]()
		}
	}
	return nil
}
