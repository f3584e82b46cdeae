package views

import (
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// frameOverlap is how far back each poll looks for frames that have ended. Older changes are found with the matches.
	frameOverlap = time.Hour
	// framesPerSecond is the most old frames that are read again by default, on average.
	framesPerSecond = 50
)

// survey is the result of one look at the source.
type survey struct {
	subjects []subject
	// selected is nil if only recent event frames were looked for.
	selected []tags.Match
	warnings api.Problems
	// unsure says that what it lacks may yet exist.
	unsure bool
	err    error
}

// survey finds all that the view selects. Unless that has each of the ids, it looks again thoroughly, as a listing can skip.
func (v *View) survey(ctx context.Context, known []string) (s survey) {
	for _, thorough := range []bool{false, true} {
		selected, err := tags.Matches(ctx, v.Source, v.Spec, thorough)
		if err != nil {
			return survey{err: err}
		}
		s = survey{subjects: subjectsOf(v.Spec, selected.Matches), selected: append([]tags.Match{}, selected.Matches...), warnings: selected.Warnings, unsure: selected.Unsure}
		found := make(map[string]bool, len(s.subjects))
		for i := range s.subjects {
			found[s.subjects[i].ID] = true
		}
		if !slices.ContainsFunc(known, func(id string) bool { return !found[id] }) {
			break
		}
	}
	frames, err := v.frames(ctx, s.selected, v.Window.From)
	s.subjects, s.err = append(s.subjects, frames...), err
	tags.Warn(&s.warnings, api.Path{"shape"}, "Attributes whose value cannot be read, and so is the last that was, or null. Check that the account may read their data", v.unreadPaths(s.selected, frames))
	return s
}

// unreadPaths lists the attributes whose value was asked for in vain. An open frame's own are not asked for.
func (v *View) unreadPaths(selected []tags.Match, frames []subject) (paths []string) {
	note := func(inputs []tags.Input) {
		for _, in := range inputs {
			if unread(in) {
				paths = append(paths, in.Path)
			}
		}
	}
	for _, m := range selected {
		note(m.Inputs)
	}
	for i := range frames {
		if frames[i].Frame.To != series.MaxTime {
			note(frames[i].Inputs[v.elementInputs():])
		}
	}
	return paths
}

func subjectsOf(v api.View, selected []tags.Match) (subjects []subject) {
	seen := map[string]bool{}
	for _, m := range selected {
		if v.Shape == nil || !narrow(v) {
			subjects = append(subjects, subject{Match: m})
			continue
		}
		for _, in := range m.Inputs {
			// Two elements can share a child.
			if in.ID != "" && !seen[in.ID] && (in.Fed() || v.Is(api.LatestView)) {
				seen[in.ID] = true
				subjects = append(subjects, subject{Match: tags.Match{ID: in.ID, Name: in.Name, Path: in.Path, Inputs: []tags.Input{in}}, Element: m.Name, ElementPath: m.Path})
			}
		}
	}
	return subjects
}

// frames returns an event view's frames that lie in its window, and had not ended by a time.
func (v *View) frames(ctx context.Context, elements []tags.Match, from series.Time) (subjects []subject, err error) {
	if !v.Spec.Is(api.EventView) {
		return nil, nil
	}
	byID := make(map[string]tags.Match, len(elements))
	for _, e := range elements {
		byID[e.ID] = e
	}
	if v.Spec.Shape.TakesLooseFrames() {
		byID[""] = tags.Match{Inputs: make([]tags.Input, v.elementInputs())}
	}
	frames, err := tags.Frames(ctx, v.Source, v.Spec, from, func(f tags.Frame) bool {
		_, fits := byID[f.Element]
		return fits && f.Span.From >= v.Window.From && (v.Window.To == series.MaxTime || f.Span.To < v.Window.To)
	})
	for _, f := range frames {
		e := byID[f.Element]
		f.Inputs = joinInputs(e.Inputs, f.Inputs)
		subjects = append(subjects, subject{f.Match, e.Name, e.Path, f.Template, &f.Span})
	}
	return subjects, err
}

// elementInputs is how many of a frame's inputs are its element's. Its own follow.
func (v *View) elementInputs() int { return len(v.Spec.Attributes()) - len(v.Spec.FrameAttributes()) }

// found returns the elements or tags of a survey, and its frames.
func (s survey) found() []tags.Match {
	all := slices.Clone(s.selected)
	for i := range s.subjects {
		if s.subjects[i].Frame != nil {
			all = append(all, s.subjects[i].Match)
		}
	}
	return all
}

// watch surveys the source at match_interval, and its recent frames at each poll, until ctx ends. The first survey is due at a time.
func (r *run) watch(ctx context.Context, due time.Time, known []subject, results chan<- survey) {
	framesRead := series.Now()
	for {
		pause := time.Until(due)
		if r.Spec.Is(api.EventView) {
			pause = min(pause, r.Spec.PollEvery())
		}
		if wait.Sleep(ctx, pause) != nil {
			return
		}
		var s survey
		started := series.Now()
		if time.Now().Before(due) {
			s = r.surveyFrames(ctx, known, framesRead.Add(r.skew-frameOverlap))
		} else if s, due = r.survey(ctx, idsOf(known)), time.Now().Add(r.matchEvery()); s.err == nil {
			known, due = subjectsOf(r.Spec, s.selected), due.Add(r.restAfter(len(s.subjects)-len(s.selected)))
		}
		if s.err == nil {
			framesRead = started
		}
		select {
		case results <- s:
		case <-ctx.Done():
			return
		}
	}
}

// surveyFrames looks only for the frames of known elements that had not ended by a time.
func (v *View) surveyFrames(ctx context.Context, known []subject, from series.Time) (s survey) {
	elements := make([]tags.Match, len(known))
	for i := range known {
		elements[i] = known[i].Match
	}
	s.subjects, s.err = v.frames(ctx, elements, from)
	return s
}

// restAfter is added to the default match_interval after a survey of so many frames, so that the load on the source does not grow with the years.
func (v *View) restAfter(frames int) time.Duration {
	if !v.Spec.Is(api.EventView) || v.Spec.MatchInterval != nil {
		return 0
	}
	return max(0, time.Duration(frames)*time.Second/framesPerSecond-v.matchEvery())
}

func (v *View) matchEvery() time.Duration { return api.Span(v.Spec.MatchInterval, 5*time.Minute) }

func idsOf(subjects []subject) (ids []string) {
	for i := range subjects {
		ids = append(ids, subjects[i].ID)
	}
	return ids
}
