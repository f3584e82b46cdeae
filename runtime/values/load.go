package values

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// loadPage is how many held values one round of reads asks for, where the rows are fewer.
	loadPage = 50_000
	// A destination may show a write only after a while. The waits double from the first to the last.
	firstLoadWait, lastLoadWait = 100 * time.Millisecond, 15 * time.Second
)

var (
	errNotReadBack = errors.New("the endpoint took the value, but does not show it")
	errCrowdedSlot = errors.New("more events share one time than a read returns")
)

// Load writes rows that a caller brings into existing tags. It keeps nothing between calls.
type Load struct {
	api.LoadTarget
	Rules       *mapping.Rules
	Store       *store.Store
	Destination connector.Destination
	// Archive is set where the destination is a PI archive.
	Archive connector.Source
	// Sources returns the archives that a digital tag may have been copied from.
	Sources func(context.Context) ([]connector.Source, error)
	// TaskOf names the task of each pattern that has one, by the pattern's folded name.
	TaskOf map[string]string
}

// LoadRecord is what the audit trail says of a batch.
type LoadRecord struct {
	File        string    `json:"file"`
	Tags        []string  `json:"tags"`
	From        time.Time `json:"from"`
	To          time.Time `json:"to"`
	New         int       `json:"new"`
	Overwritten int       `json:"overwritten"`
}

// loadRow is a row as the destination would hold it, beside what that holds at its time.
type loadRow struct {
	index int
	want  series.Value
	held  []series.Value
}

// loadPart is one tag's share of a batch.
type loadPart struct {
	*loadTag
	api.LoadOutcome
	rows []loadRow
	// err is why the tag could not be read or written.
	err error
}

func (p *loadPart) isHeld(r loadRow) bool {
	return len(r.held) == 1 && same(r.want, r.held[0], p.target.SourceType)
}

func (l *Load) failed(err error) error {
	if err == nil {
		return nil
	}
	return api.EndpointFailure(nil, l.Endpoint, err)
}

// Preview compares a batch with what its tags hold.
func (l *Load) Preview(ctx context.Context, batch api.LoadBatch) (api.LoadResult, error) {
	parts, digest, err := l.survey(ctx, batch)
	return loadResult(parts, digest), err
}

// Write writes the rows that are not held yet, and reads them back. It first passes what it is about to do to note.
func (l *Load) Write(ctx context.Context, batch api.LoadBatch, note func(LoadRecord) error) (api.LoadResult, error) {
	parts, digest, err := l.survey(ctx, batch)
	if err != nil {
		return api.LoadResult{}, err
	}
	if !batch.KeepExisting && digest != "" && digest != batch.Overwrite {
		return api.LoadResult{}, api.Errorf(api.Conflict, nil, "the tags hold other values than at the preview, which would be overwritten unseen; load the file again")
	}
	record := LoadRecord{File: series.Storable(batch.File)}
	var items []connector.Item
	var writing []*loadPart
	span := series.Range{From: series.MaxTime, To: series.MinTime}
	for _, p := range parts {
		if batch.KeepExisting {
			p.rows = slices.DeleteFunc(p.rows, func(r loadRow) bool { return r.held != nil })
		}
		if len(p.rows) == 0 {
			continue
		}
		item := connector.Item{Target: p.target}
		for _, r := range p.rows {
			item.Events.Append(r.want)
		}
		items, writing = append(items, item), append(writing, p)
		span = series.Range{From: min(span.From, p.rows[0].want.Time), To: max(span.To, p.rows[len(p.rows)-1].want.Time)}
		record.Tags, record.New, record.Overwritten = append(record.Tags, p.Key), record.New+p.New, record.Overwritten+len(p.rows)-p.New
	}
	if items != nil {
		record.From, record.To = span.From.Std(), span.To.Std()
		if err = note(record); err == nil {
			err = l.deliver(ctx, items, writing)
		}
	}
	return loadResult(parts, digest), err
}

func loadResult(parts []*loadPart, digest string) api.LoadResult {
	result := api.LoadResult{Tags: make([]api.LoadOutcome, len(parts)), Digest: digest}
	for i, p := range parts {
		result.Tags[i] = p.LoadOutcome
	}
	return result
}

// survey counts each tag's rows, and keeps those that are new or different. The digest covers what the latter would replace.
func (l *Load) survey(ctx context.Context, batch api.LoadBatch) (parts []*loadPart, digest string, err error) {
	keys := make([]string, len(batch.Tags))
	for i, rows := range batch.Tags {
		keys[i] = rows.Key
	}
	tags, err := l.find(ctx, keys, l.Rules.Key.Name)
	if err != nil {
		return nil, "", err
	}
	seen := map[string]bool{}
	for i, t := range tags {
		if seen[t.ID] {
			t.refusal = "the batch names this tag twice"
		}
		if seen[t.ID] = true; t.refusal != "" {
			return nil, "", api.Errorf(api.Conflict, nil, "%q: %s", keys[i], t.refusal)
		}
		parts = append(parts, l.fit(t, batch.Tags[i]))
	}
	if err := l.readHeld(ctx, parts); err != nil {
		return nil, "", err
	}
	replaced := map[string]int64{}
	for _, p := range parts {
		if old := p.classify(); old.Len() > 0 {
			replaced[p.ID] = old.Digest()
		}
	}
	if len(replaced) > 0 {
		digest = api.Hash(replaced)
	}
	return parts, digest, nil
}

// fit refuses the rows that the destination would drop or change, and those that give one time several values.
func (l *Load) fit(t *loadTag, rows api.LoadRows) *loadPart {
	p := &loadPart{loadTag: t}
	all := make([]loadRow, 0, len(rows.Times))
	var one series.Column
	var refusal string
	lose := func(loss connector.Loss) { refusal = "the value would be " + loss.Reason }
	for i, at := range rows.Times {
		var v series.Value
		if v, refusal = t.value(series.Time(at), rows.Values[i], series.Quality(rows.Qualities[i])); refusal == "" {
			one.Reset()
			one.Append(v)
			if fitted := l.Destination.Fit(t.target, one, lose); refusal == "" {
				all = append(all, loadRow{index: i, want: fitted.At(0)})
				continue
			}
		}
		p.Refused = append(p.Refused, api.RowNote{Row: i, Text: refusal})
	}
	p.rows = all[:0]
	for len(all) > 0 {
		first, n, agree := all[0], 1, true
		for ; n < len(all) && all[n].want.Time == first.want.Time; n++ {
			agree = agree && all[n].want == first.want
		}
		if agree {
			p.rows, p.Repeated = append(p.rows, first), p.Repeated+n-1
		} else {
			p.Refused = appendNotes(p.Refused, all[:n], "another row gives the tag a different value at this time, as far as the endpoint tells times apart; keep one")
		}
		all = all[n:]
	}
	return p
}

func appendNotes(notes []api.RowNote, rows []loadRow, text string) []api.RowNote {
	for _, r := range rows {
		notes = append(notes, api.RowNote{Row: r.index, Text: text})
	}
	return notes
}

// classify counts the rows, drops those that are held already, and returns the values that the others would replace.
func (p *loadPart) classify() (old series.Column) {
	if p.err != nil {
		p.Refused, p.rows = appendNotes(p.Refused, p.rows, "the tag cannot be read: "+p.err.Error()), nil
	}
	p.Same = p.dropHeld()
	for _, r := range p.rows {
		if r.held == nil {
			p.New++
			continue
		}
		shown := make([]string, len(r.held))
		for i, v := range r.held {
			shown[i] = p.show(v)
			old.Append(v)
		}
		p.Different, p.Held = p.Different+1, append(p.Held, api.RowNote{Row: r.index, Text: strings.Join(shown, " and ")})
	}
	return old
}

func (p *loadPart) dropHeld() (dropped int) {
	before := len(p.rows)
	p.rows = slices.DeleteFunc(p.rows, p.isHeld)
	return before - len(p.rows)
}

// readHeld finds what is held at each row's time. Each page starts at a row, so a few rows do not read a dense tag whole.
func (l *Load) readHeld(ctx context.Context, parts []*loadPart) error {
	grid, unread := l.Destination.Grid(), map[*loadPart][]loadRow{}
	for _, p := range parts {
		unread[p] = p.rows
		for i := range p.rows {
			p.rows[i].held = nil
		}
	}
	var buffer series.Column
	for pending := slices.Clone(parts); ; buffer.Reset() {
		if pending = slices.DeleteFunc(pending, func(p *loadPart) bool { return len(unread[p]) == 0 }); len(pending) == 0 {
			return nil
		}
		queries := make([]connector.Query, len(pending))
		for i, p := range pending {
			rows := unread[p]
			queries[i] = connector.Query{Target: p.target, Window: grid.Cover(rows[0].want.Time, rows[len(rows)-1].want.Time), Limit: max(len(rows)+4, loadPage/len(pending))}
		}
		pages, err := l.Destination.Read(ctx, queries, &buffer)
		if err != nil {
			return l.failed(err)
		}
		for i, p := range pending {
			if rest := takeHeld(unread[p], pages[i], grid); pages[i].Err == nil && len(rest) < len(unread[p]) {
				unread[p] = rest
			} else {
				p.err, unread[p] = cmp.Or(pages[i].Err, errCrowdedSlot), nil
			}
		}
	}
}

// takeHeld gives the rows that a page covers their held values, and returns the rest.
func takeHeld(rows []loadRow, page connector.Page, grid series.Grid) []loadRow {
	for next := 0; len(rows) > 0 && grid.Next(rows[0].want.Time) <= page.Through; rows = rows[1:] {
		for r := &rows[0]; next < page.Events.Len() && page.Events.Time(next) <= r.want.Time; next++ {
			if v := page.Events.At(next); v.Time == r.want.Time && (!native(v) || v.Text == r.want.Text) {
				r.held = append(r.held, v)
			}
		}
	}
	return rows
}

// deliver writes the parts' rows, and counts those that it then reads back.
func (l *Load) deliver(ctx context.Context, items []connector.Item, parts []*loadPart) error {
	// PI may be overwritten by a removal and an insert, which a caller that hangs up must not part.
	outcomes, err := l.Destination.Write(context.WithoutCancel(ctx), items)
	if err != nil {
		return l.failed(err)
	}
	for i, p := range parts {
		p.err = outcomes[i].Err
	}
	for pause, pending := firstLoadWait, slices.Clone(parts); ; pause *= 2 {
		if err := l.readHeld(ctx, pending); err != nil {
			return err
		}
		for _, p := range pending {
			p.Written += p.dropHeld()
		}
		if pending = slices.DeleteFunc(pending, func(p *loadPart) bool { return len(p.rows) == 0 || p.err != nil }); len(pending) == 0 || pause > lastLoadWait {
			break
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	for _, p := range parts {
		p.Failed = appendNotes(nil, p.rows, cmp.Or(p.err, errNotReadBack).Error())
	}
	return nil
}
