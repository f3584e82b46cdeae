package views

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// TaskOf returns the terms on which the value loop reads a view's tags.
func TaskOf(v api.View, window series.Range) api.Task {
	text := func(t series.Time) string { return t.Std().Format(time.RFC3339Nano) }
	task := api.Task{
		Name: v.Name, HistoryStart: text(window.From), Paused: v.Paused,
		LiveFeed: new(api.Or(v.Mode, api.Streaming) == api.Streaming), PollInterval: new(v.PollEvery().String()),
		Deletes: new(api.MirrorExtras), MaxDeletes: v.MaxDeletes, VerifyValuesPerSecond: v.VerifyValuesPerSecond,
	}
	if window.To != series.MaxTime {
		task.HistoryEnd = new(text(window.To - 1))
	}
	task.HistoryStart = cmp.Or(v.RollingStart(), task.HistoryStart)
	if tellsCurrent(v) {
		task.SnapshotMasks = []string{"*"}
	}
	if v.Is(api.LatestView, api.TriggeredView) {
		task.HistoryStart = "*"
	}
	if v.Is(api.LatestView) {
		task.VerifyValuesPerSecond = new(0)
	}
	return task
}

// tellsCurrent reports whether a view tells the current value, which compression may keep out of the archive for hours.
func tellsCurrent(v api.View) bool { return v.Is(api.LatestView, api.ScheduledView, api.TriggeredView) }

// FeedOf names the streams of a view. Another kind starts afresh, as it may want no snapshots.
func FeedOf(id int64, v api.View, window series.Range) store.Feed {
	return store.Feed{OwnerID: id, Scope: fmt.Sprintf("view/%d/%s", id, v.Form), HistoryStart: TaskOf(v, window).HistoryStart}
}

func (v *View) feed() store.Feed { return FeedOf(v.ID, v.Spec, v.Window) }

// wanted returns the tags that the matches need.
func (r *run) wanted() map[series.TagID]tags.Input {
	wanted := map[series.TagID]tags.Input{}
	for _, m := range r.active {
		for _, in := range m.Inputs {
			for _, leaf := range in.Leaves() {
				if leaf.Tag != "" {
					wanted[leaf.Tag] = leaf
				}
			}
		}
	}
	return wanted
}

// missingPairs returns the pairs to save, so that each tag that is needed has a stream with its present name and type.
func (r *run) missingPairs(streams []store.Stream) (pairs []plan.Pair) {
	wanted := r.wanted()
	for i := range streams {
		if s := &streams[i]; wanted[s.SourceID].TagName == s.SourceName && wanted[s.SourceID].Type == s.SourceType {
			delete(wanted, s.SourceID)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		in := wanted[id]
		pairs = append(pairs, plan.Pair{
			Kind: plan.Tag, SourceID: string(id), SourceName: in.TagName, SourceType: string(in.Type),
			DestinationID: string(id), DestinationKey: in.TagName, MatchedOn: plan.Created,
		})
	}
	return pairs
}

// readsOtherTags reports whether the matches have come to need other streams than the run has.
func (r *run) readsOtherTags() bool {
	return len(r.missingPairs(r.streams)) > 0 || len(r.wanted()) != len(r.streams)
}

// openInputs gives each tag that the matches need a stream, and returns the task that reads them into the replica.
func (r *run) openInputs(ctx context.Context) (*values.Task, error) {
	feed, wanted := r.feed(), r.wanted()
	// The streams of an earlier kind are not among the feed's, and must expire too.
	left, _, err := r.Store.FedSources(ctx, plan.Tag, r.ID, func(id string) bool { return wanted[series.TagID(id)].Tag == "" })
	if err != nil {
		return nil, err
	}
	orphans := make([]plan.Pair, len(left))
	for i, id := range left {
		orphans[i] = plan.Pair{Kind: plan.Tag, SourceID: id, DestinationID: id, Orphaned: true}
	}
	if err := r.Store.SavePairs(ctx, r.ID, feed.Scope, orphans); err != nil {
		return nil, err
	}
	streams, err := r.Store.Streams(ctx, feed)
	if pairs := r.missingPairs(streams); err == nil && len(pairs) > 0 {
		if err = r.Store.SavePairs(ctx, r.ID, feed.Scope, pairs); err == nil {
			streams, err = r.Store.Streams(ctx, feed)
		}
	}
	if err != nil {
		return nil, err
	}
	return r.taskFor(ctx, streams)
}

// taskFor makes the streams the run's inputs.
func (r *run) taskFor(ctx context.Context, streams []store.Stream) (*values.Task, error) {
	feed := r.feed()
	newest, err := r.Store.NewestEvents(ctx, feed)
	if err != nil {
		return nil, err
	}
	r.replica = &replica{store: r.Store, lease: r.Lease, streams: map[series.TagID]int64{}, edited: r.wake}
	r.inputs = make(map[int64]*input, len(streams))
	for i := range streams {
		s := &streams[i]
		in := &input{tag: s.SourceID, streamID: s.ID, standing: standingOf(&s.Progress, feed), newest: series.MinTime}
		if last, has := newest[s.ID]; has {
			in.newest = last
		}
		r.replica.streams[s.SourceID], r.inputs[s.ID] = s.ID, in
	}
	r.streams = slices.Clone(streams)
	r.link()
	task := &values.Task{
		Spec: TaskOf(r.Spec, r.Window), HistorySetAt: series.Now(), Source: r.Source, Sink: r.replica, Streams: streams,
		Replica: true, KeptFrom: r.floors.of, Route: r.Route(r.replica),
	}
	if tellsCurrent(r.Spec) {
		r.replica.snapshots = newSnapshots(r.Source, r.replica, streams, r.inputs)
		r.replica.snapshots.onlyNewest, task.Source = r.Spec.Is(api.LatestView), r.replica.snapshots
	}
	return task, nil
}

// link joins the matches and their inputs.
func (r *run) link() {
	for _, in := range r.inputs {
		in.matches = nil
	}
	for _, m := range r.active {
		r.linkMatch(m)
	}
}

func (r *run) linkMatch(m *match) {
	m.link(func(leaf tags.Input) *input { return r.inputs[r.replica.streams[leaf.Tag]] })
}

func standingOf(p *store.Progress, feed store.Feed) standing {
	s := standing{series.MaxTime, series.MaxTime, p.Floor}
	if p.HistoryStart != feed.HistoryStart {
		s.owedFrom = series.MinTime
	} else if len(p.Owed) > 0 {
		s.owedFrom = p.Owed[0].From
	}
	if p.Error != "" {
		s.stoppedAt = max(p.Cursor.At, p.Provisional.At)
	}
	return s
}
