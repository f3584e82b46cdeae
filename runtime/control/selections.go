package control

import (
	"context"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/views"
)

// selected is the task or view that a selection names, ready to be verified or repaired.
type selected struct {
	// Selection is cut to a view's window.
	api.Selection
	kind api.Kind
	id   int64
	// task has at least the selected tags.
	task *values.Task
	// reach connects to its destination, and verify compares that with the source.
	reach  func(context.Context) error
	verify func(context.Context, api.Selection, func(done float64)) (api.Verification, error)
}

func (c *Control) selected(ctx context.Context, selection api.Selection) (s selected, err error) {
	if err := selection.Validate().Err(); err != nil {
		return s, err
	}
	switch task, view, lookErr := c.taskOrView(ctx, selection.Task); {
	case lookErr != nil:
		err = lookErr
	case view != nil:
		s, err = c.selectedView(ctx, *view, selection)
	default:
		s, err = c.selectedTask(ctx, task, selection)
	}
	if err != nil {
		return s, err
	}
	return s, s.checkTags()
}

func (c *Control) selectedTask(ctx context.Context, r storedTask, selection api.Selection) (selected, error) {
	f, err := c.feed(ctx, r.Spec)
	if err != nil {
		return selected{}, err
	}
	streams, err := c.Store.StreamsAmong(ctx, f.Feed, selection.Tags)
	if err != nil {
		return selected{}, err
	}
	task, err := c.taskEngine(ctx, r, f, streams)
	return selected{selection, api.KindTask, r.ID, task, f.destination.Connect, task.Verify}, err
}

func (c *Control) selectedView(ctx context.Context, r storedView, selection api.Selection) (s selected, err error) {
	engine, err := c.viewEngine(ctx, r, nil)
	if err == nil {
		engine.Layout, err = views.NewLayout(r.Spec, r.State.Natures)
	}
	if err != nil {
		return s, err
	}
	asked, _ := values.Resolve(selection, 0) // Validate has checked it
	if start := engine.Start(series.Now()); r.Spec.Is(api.LatestView) {
		selection.Start, selection.End = "", ""
	} else if selection.End != "" && asked.To < start {
		return s, api.Errorf(api.Invalid, api.Path{"end"}, "the view starts at %s, after that range; give it an earlier history_start to publish older rows", start)
	} else if asked.From < start {
		selection.Start = ""
	}
	task := &values.Task{Spec: views.TaskOf(r.Spec, r.State.Window), Source: engine.Source}
	task.Streams, err = c.Store.StreamsAmong(ctx, viewFeed(r), selection.Tags)
	return selected{selection, api.KindView, r.ID, task, engine.Outlet.Connect, engine.Verify}, err
}

// checkTags refuses a name that fits none of the tags, or a typing mistake would pass for "no differences".
func (s selected) checkTags() error {
	names := make(map[string]bool, len(s.task.Streams))
	for i := range s.task.Streams {
		names[series.Fold(s.task.Streams[i].SourceName)] = true
	}
	for _, text := range s.Tags {
		if names[series.Fold(text)] {
			continue
		}
		if fits := api.Masks([]string{text}); !slices.ContainsFunc(s.task.Streams, func(stream store.Stream) bool { return fits(stream.SourceName) }) {
			return api.Errorf(api.Invalid, api.Path{"tags"}, "%s %q has no source tag that fits %q; `tagsync tags %[2]s` lists its tags", s.kind, s.task.Spec.Name, text)
		}
	}
	return nil
}

// verify compares a selection with its source, and writes nothing.
func (c *Control) verify(ctx context.Context, selection api.Selection) (api.Verification, error) {
	s, err := c.selected(ctx, selection)
	if err != nil {
		return api.Verification{}, err
	}
	result, err := s.verify(ctx, s.Selection, progressOf(ctx))
	if err != nil {
		return result, api.Errorf(api.EndpointFailed, nil, "verify %q: %v", selection.Task, err)
	}
	return result, nil
}
