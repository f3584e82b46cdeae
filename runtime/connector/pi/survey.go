package pi

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// survey reads what each delivery's slots hold now.
func (d *Destination) survey(ctx context.Context, all []*delivery) error {
	scans := make([]*scan, len(all))
	for i, v := range all {
		v.have = nil
		scans[i] = &scan{target: v.target, window: v.span(), limit: max(len(v.want), len(v.slots)) + spareEvents, take: v.take}
	}
	if err := d.scanAll(ctx, scans); err != nil {
		return fmt.Errorf("read what the points hold: %w", err)
	}
	for i, v := range all {
		v.err = scans[i].err
	}
	if err := d.addSnapshots(ctx, stillGoing(all)); err != nil {
		return err
	}
	var held candidates
	for _, v := range all {
		held.addDelivery(v)
	}
	return d.markNative(ctx, held)
}

func stillGoing(all []*delivery) []*delivery {
	return slices.DeleteFunc(slices.Clone(all), func(v *delivery) bool { return !v.going() })
}

// take skips to the next slot, so that a few corrections do not read all the history between them.
func (v *delivery) take(events series.Column, through series.Time) series.Time {
	for i := range events.Len() {
		if v.touches(events.Time(i)) {
			v.have = append(v.have, events.At(i))
		}
	}
	if next, _ := slices.BinarySearch(v.slots, through); next < len(v.slots) {
		return v.slots[next]
	}
	return v.span().To
}

// snapshots holds, by point id, the time of the newest event when that was last asked for.
type snapshots struct{ times sync.Map }

// addSnapshots adds the one event that a recorded read may leave out: a snapshot that compression can
// still discard. Only an earlier writer can have left one, so a point is asked once, and again if a write touches that time.
func (d *Destination) addSnapshots(ctx context.Context, all []*delivery) error {
	all = slices.DeleteFunc(all, func(v *delivery) bool {
		known, _ := d.snapshots.times.Load(v.target.ID)
		t, asked := known.(series.Time)
		return asked && !v.touches(t)
	})
	for group := range slices.Chunk(all, d.source.Capacity().Points) {
		points := make([]connector.Point, len(group))
		for i, v := range group {
			points[i] = pointOf(v.target)
		}
		pages, err := d.source.Newest(ctx, points, new(series.Column))
		if err != nil {
			return fmt.Errorf("read the points' snapshots: %w", err)
		}
		for i, v := range group {
			if v.err = pages[i].Err; v.err == nil {
				d.snapshots.times.Store(v.target.ID, v.addSnapshot(d.asHeld(pages[i].Events, v.target, series.Range{To: series.MaxTime}, false)))
			}
		}
	}
	return nil
}

// addSnapshot returns the snapshot's time.
func (v *delivery) addSnapshot(newest series.Column) series.Time {
	if newest.Len() == 0 {
		return series.MinTime
	}
	snapshot := newest.At(0)
	i := sort.Search(len(v.have), func(i int) bool { return v.have[i].Time >= snapshot.Time })
	if held, _ := leading(v.have[i:], snapshot.Time); len(held) == 0 && v.touches(snapshot.Time) {
		v.have = slices.Insert(v.have, i, snapshot)
	}
	return snapshot.Time
}

// learnOwnStates reads the sets of the digital points that are to be given a system state. PI
// tries a name as one of the point's own states first, and would make a good value of an outage.
func (d *Destination) learnOwnStates(ctx context.Context, all []*delivery) error {
	var digital []*delivery
	var ids, names []string
	for _, v := range all {
		if v.target.Type == string(series.Digital) && slices.ContainsFunc(v.want, func(e series.Value) bool { return e.Kind == series.SystemState }) {
			digital, ids = append(digital, v), append(ids, v.target.ID)
		}
	}
	if digital == nil {
		return nil
	}
	tags, err := d.pointsByID(ctx, ids)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		names = append(names, tag.DigitalSet)
	}
	sets, err := d.source.DigitalSets(ctx, d.server.Load().archive, names)
	for _, v := range digital {
		v.ownStates = map[string]bool{}
		for _, state := range sets[series.Fold(tags[v.target.ID].DigitalSet)] {
			v.ownStates[series.Fold(state.Name)] = true
		}
	}
	return err
}
