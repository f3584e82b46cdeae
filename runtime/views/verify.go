package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// A match whose rows differ is compared again, in case the view was just correcting them.
	verifyAttempts, verifyPause = 3, time.Second
	rowsPerComparison           = 20_000
)

// Verify compares the view's copy with the source, and then its table with the rows that the copy gives. It writes nothing, and may run beside the view.
func (v *View) Verify(ctx context.Context, selection api.Selection, progress func(done float64)) (result api.Verification, err error) {
	r := v.newRun(Shift{})
	archive, err := v.Source.Connect(ctx)
	if err != nil {
		return result, fmt.Errorf("read the source: %w", err)
	}
	streams, err := v.Store.Streams(ctx, v.feed())
	if err != nil {
		return result, err
	}
	task, err := r.taskFor(ctx, streams)
	if err != nil {
		return result, err
	}
	task.Source = v.Source
	if result, err = task.Verify(ctx, selection, func(done float64) { progress(done / 2) }); err != nil {
		return result, err
	}
	if result.View = &(api.RowVerification{Topic: v.Spec.Topic != nil}); result.View.Topic {
		return result, nil
	}
	span, err := values.Resolve(selection, archive.Now.Sub(series.Now()))
	if err != nil {
		return result, err
	}
	if span.To++; selection.End == "" {
		span.To = series.MaxTime
	}
	r.kind = newKind(v.Spec, v.Layout, r.reader(ctx))
	a := audit{run: r, span: span, tags: selection.Tags, found: map[string]api.TagComparison{}, progress: func(done float64) { progress(0.5 + done/2) }}
	if err := a.compare(ctx); err != nil {
		return result, err
	}
	a.addTo(&result)
	return result, nil
}

// audit is a comparison of a view's table with the rows that it should have.
type audit struct {
	*run
	span     series.Range
	tags     []string
	progress func(done float64)
	// found holds the last comparison of each match, and behind counts those with rows that are due.
	found  map[string]api.TagComparison
	behind int
	trail  *trail
}

func (a *audit) compare(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		same, err := a.attempt(ctx)
		if a.progress = func(float64) {}; (same && err == nil) || attempt == verifyAttempts {
			return err
		}
		if err := wait.Sleep(ctx, verifyPause); err != nil {
			return err
		}
	}
}

// attempt compares the matches that are not yet known to be right.
func (a *audit) attempt(ctx context.Context) (same bool, err error) {
	// The matches go first, so that the table has all that they vouch for.
	matches, _, err := a.loadMatches(ctx)
	if err != nil {
		return false, err
	}
	table, err := a.openToRead(ctx)
	if err != nil {
		return false, fmt.Errorf("read the destination: %w", err)
	}
	defer func() { err = errors.Join(err, table.Close()) }()
	same, a.behind, a.trail = true, 0, new(trail)
	slices.SortFunc(matches, inReadingOrder)
	fits := api.Masks(a.tags)
	for i, m := range matches {
		// An event view's elements have no rows.
		if m.Retired || (a.Spec.Is(api.EventView) && m.Frame == nil) || m.Target != a.target || (len(a.tags) > 0 && !slices.ContainsFunc(m.Inputs, func(in tags.Input) bool { return readsAny(in, fits) })) {
			continue
		}
		if a.linkMatch(m); len(m.Due) > 0 || !m.complete() || m.Layout != a.layout {
			a.behind++
		}
		if before, done := a.found[m.ID]; (done && before.Same()) || m.Layout != a.layout {
			continue
		}
		found := api.TagComparison{Tag: "rows of " + m.Path}
		kept, err := a.keptRows(ctx, m)
		if err != nil {
			return false, err
		}
		for _, span := range a.settled(m).Remove(kept) {
			if err := a.compareRange(ctx, table, m, span, &found); err != nil {
				return false, err
			}
		}
		a.found[m.ID], same = found, same && found.Same()
		a.progress(float64(i+1) / float64(len(matches)))
	}
	return same, nil
}

func (a *audit) openToRead(ctx context.Context) (connector.TableReader, error) {
	tables := a.Outlet.(connector.Tables)
	if err := tables.Connect(ctx); err != nil {
		return nil, err
	}
	a.identify()
	columns, err := tables.Columns(ctx, a.tableSpec())
	if err == nil && len(columns) == 0 {
		err = fmt.Errorf("the table %q does not exist; the view makes it when it next runs, as tagsync repair does", *a.Spec.Table)
	}
	if err != nil {
		return nil, err
	}
	return tables.OpenToRead(ctx, a.tableSpec())
}

// settled returns the ranges in which a match's rows should be right by now.
func (a *audit) settled(m *match) series.Ranges {
	switch {
	case m.Through == m.From || m.Through == series.MinTime:
		return nil
	case !a.Spec.Is(api.LatestView, api.EventView):
		return series.Ranges{}.Add(a.span.Clip(series.Range{From: max(m.From, a.Start(a.now())), To: m.Through})).Without(m.Due)
	case len(m.Due) > 0 || (m.Frame != nil && !a.span.Holds(min(m.Frame.To, series.MaxTime-1))):
		return nil
	}
	return series.Ranges{always}
}

func (a *audit) compareRange(ctx context.Context, table connector.TableReader, m *match, span series.Range, found *api.TagComparison) error {
	fields := a.comparable(m)
	for !span.Empty() {
		s, err := a.sheetFor(ctx, m, span.From, min(rowsPerComparison, batchCells/len(a.Layout.Fields)), table)
		if err != nil {
			return err
		}
		s.trail = a.trail
		through, err := a.kind.redo(s, span)
		if err = cmp.Or(err, s.kept.err); err != nil {
			return err
		}
		for rest := (series.Range{From: span.From, To: through}); !rest.Empty(); {
			pages, err := table.Read(ctx, []connector.RowQuery{{Match: m.ID, Window: rest, Limit: s.rows.Len() + leastRoom}})
			if err != nil {
				return fmt.Errorf("read the destination: %w", err)
			}
			have := pages[0].Rows
			// A current value is replaced all the time.
			if moved := a.Spec.Is(api.LatestView) && have.Len() == 1 && have.Times[0] >= m.Through && m.feeds != nil && m.feeds.newest() >= m.Through; moved {
				return nil
			}
			a.compareRows(s.rows.Within(pages[0].Covered), have, fields, found)
			rest.From = pages[0].Covered.To
		}
		span.From = through
	}
	return nil
}

// comparable returns the fields that a row must have as it would be written now. Names, static values and attributes that are gone are those of its time.
func (a *audit) comparable(m *match) (fields []int) {
	first := len(a.Layout.Fields) - len(a.Layout.columns)
	for i := a.Layout.describing; i < len(a.Layout.Fields); i++ {
		switch {
		case i >= first && !onlyTags(m.Inputs[a.Layout.columns[i-first].input]):
		case a.Spec.Is(api.RecordedView) && !onlyTags(m.Inputs[0]):
		default:
			fields = append(fields, i)
		}
	}
	return fields
}

func onlyTags(in tags.Input) bool {
	return in.Fed() && !slices.ContainsFunc(in.Leaves(), func(leaf tags.Input) bool { return leaf.Tag == "" })
}

func (a *audit) compareRows(want, have connector.Rows, fields []int, found *api.TagComparison) {
	for i, j := 0, 0; i < want.Len() || j < have.Len(); {
		var at series.Time
		switch {
		case j == have.Len() || (i < want.Len() && want.Times[i] < have.Times[j]):
			at, i, found.Missing = want.Times[i], i+1, found.Missing+1
		case i == want.Len() || have.Times[j] < want.Times[i]:
			at, j, found.Extra = have.Times[j], j+1, found.Extra+1
		default:
			differs := slices.ContainsFunc(fields, func(f int) bool {
				return connector.FitCell(a.Layout.Fields[f].Type, want.Columns[f].At(i)) != have.Columns[f].At(j)
			})
			if at, i, j = want.Times[i], i+1, j+1; !differs {
				found.Equal++
				continue
			}
			found.Different++
		}
		if found.Last = at.Std(); found.First.IsZero() {
			found.First = found.Last
		}
	}
}

func (a *audit) addTo(result *api.Verification) {
	result.View.Behind = a.behind
	for _, found := range a.found {
		if result.View.Add(found.Comparison); !found.Same() {
			result.Differences = append(result.Differences, found)
		}
	}
	slices.SortFunc(result.Differences, func(a, b api.TagComparison) int { return cmp.Compare(a.Tag, b.Tag) })
}
