package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/valuefile"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

type loadCommand struct {
	operatorFlags
	Endpoint string `arg:"" help:"The endpoint that has the tags."`
	File     string `arg:"" help:"A CSV file, which may be gzipped, or a Parquet file, with the columns tag, timestamp and value."`

	Yes          bool   `xor:"ask" help:"Do not ask."`
	Preview      bool   `xor:"ask" help:"Only show what it would do. Exits 2 if a row is new, different or bad."`
	Overwrite    bool   `xor:"held" help:"Replace the values that differ from the file's."`
	KeepExisting bool   `xor:"held" help:"Keep the values that differ from the file's."`
	SkipBadRows  bool   `help:"Load the other rows where some are bad."`
	AllowMarked  bool   `help:"Also write to tags that another runtime has marked as its copies."`
	Report       string `help:"Write every bad, different and failed row to this new CSV file." placeholder:"FILE"`

	Columns      []string `group:"How to read the file" help:"The headings over the three columns." placeholder:"TAG,TIME,VALUE"`
	Zone         string   `group:"How to read the file" help:"The zone of times that have none: a name such as Europe/Oslo, UTC, or an offset."`
	DateOrder    string   `group:"How to read the file" enum:",dmy,mdy,ymd" default:"" help:"The order of a date such as 01/02/2024." placeholder:"dmy|mdy|ymd"`
	RepeatedHour string   `group:"How to read the file" enum:",first,second,in-order" default:"" help:"Which time is meant in the hour that comes twice as daylight saving ends." placeholder:"first|second|in-order"`
	TimeUnit     string   `group:"How to read the file" enum:",s,ms,us,ns,excel" default:"" help:"What a timestamp that is a bare number counts." placeholder:"s|ms|us|ns|excel"`
	Decimal      string   `group:"How to read the file" enum:",point,comma" default:"" help:"The decimal mark." placeholder:"point|comma"`
}

// loading is a load under way.
type loading struct {
	loadCommand
	runtime *client.Client
	line    progressLine
	rows    *valuefile.Sorted
	report  *loadReport
	// previews holds what the preview found of each batch.
	previews []batchPreview
}

type batchPreview struct {
	api.LoadCounts
	digest  string
	refused int
}

func (c loadCommand) Run(ctx context.Context, con console) (err error) {
	l := &loading{loadCommand: c, line: con.progress()}
	if l.runtime, err = c.client(); err != nil {
		return err
	}
	// Before the file, which may take minutes to read.
	if _, err := l.runtime.LoadTags(ctx, api.LoadLookup{LoadTarget: l.target(), Names: []string{}}); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go keepAwake(ctx, l.runtime, c.Endpoint)
	if l.report, err = newLoadReport(c.Report); err != nil {
		return err
	}
	defer func() { err = cmp.Or(l.report.close(), err) }()
	if err = l.read(ctx); err == nil {
		defer func() { _ = l.rows.Close() }()
		err = l.preview(ctx)
	}
	if l.line.clear(); err != nil {
		return err
	}
	// With --json, only the outcome goes to standard output.
	talk := con
	if c.JSON {
		talk.out = con.err
	}
	l.report.printPreview(talk, c)
	if err = l.finish(ctx, talk); c.JSON {
		err = cmp.Or(con.printJSON(l.report), err)
	}
	return err
}

// keepAwake keeps an embedded runtime from exiting as idle while the file is read, or the question is open.
func keepAwake(ctx context.Context, runtime *client.Client, endpoint string) {
	for ticks := time.Tick(2 * time.Second); ; {
		select {
		case <-ticks:
			_, _ = runtime.Endpoints().Get(ctx, endpoint) // the next step reports a runtime that has gone
		case <-ctx.Done():
			return
		}
	}
}

func (l *loading) target() api.LoadTarget {
	return api.LoadTarget{Endpoint: l.Endpoint, AllowMarked: l.AllowMarked}
}

func (l *loading) request(b *valuefile.Batch) api.LoadBatch {
	return api.LoadBatch{LoadTarget: l.target(), File: filepath.Base(l.File), Tags: b.Tags, KeepExisting: l.KeepExisting}
}

func (l *loading) read(ctx context.Context) error {
	l.line.show("Reading the file")
	file, err := valuefile.Open(ctx, l.File, valuefile.Options{
		Columns: l.Columns, Zone: l.Zone, DateOrder: l.DateOrder, RepeatedHour: l.RepeatedHour, TimeUnit: l.TimeUnit, Decimal: l.Decimal,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", l.File, err)
	}
	defer func() { _ = file.Close() }()
	var tags []api.LoadTag
	for names := range slices.Chunk(file.Names, api.MaxLoadTags) {
		l.line.show("Found %s of %s", display(len(tags)), count(len(file.Names), "tag"))
		found, err := l.runtime.LoadTags(ctx, api.LoadLookup{LoadTarget: l.target(), Names: names})
		if err != nil {
			return err
		}
		tags = append(tags, found.Items...)
	}
	l.line.show("Sorting the rows")
	if l.rows, err = file.Read(ctx, tags, l.report.addBad); err != nil {
		return fmt.Errorf("%s: %w", l.File, err)
	}
	l.report.unit, l.report.IgnoredColumns, l.report.Rows = file.Unit, file.Ignored, l.rows.Len+l.report.Bad
	return nil
}

func (l *loading) preview(ctx context.Context) error {
	done := 0
	return l.rows.Batches(func(b *valuefile.Batch) error {
		l.line.show("Compared %s of %s", display(done), count(l.rows.Len, "row"))
		result, err := l.runtime.PreviewLoad(ctx, l.request(b))
		if err != nil {
			return err
		}
		found := batchPreview{digest: result.Digest}
		for i, outcome := range result.Tags {
			found.Add(outcome.LoadCounts)
			found.refused += len(outcome.Refused)
			l.report.addPreview(b, i, outcome)
		}
		l.previews, done = append(l.previews, found), done+b.Len
		return nil
	})
}

// toWrite counts the rows that the flags let it write.
func (c loadCommand) toWrite(counts api.LoadCounts) int {
	if c.Overwrite {
		return counts.New + counts.Different
	}
	return counts.New
}

// finish asks and writes, unless something stands in the way.
func (l *loading) finish(ctx context.Context, con console) error {
	r := l.report
	switch {
	case l.Preview && r.New+r.Different+r.Bad > 0:
		return errDifferent
	case r.Bad > 0 && r.Bad == r.Rows:
		return errors.New("nothing was written, since every row is bad")
	case r.Bad > 0 && !l.SkipBadRows:
		return errors.New("nothing was written; correct the bad rows, or pass --skip-bad-rows to load the others")
	case r.Different > 0 && !l.Overwrite && !l.KeepExisting:
		return errors.New("nothing was written; pass --overwrite to replace the values that differ, or --keep-existing to keep them")
	case l.toWrite(r.LoadCounts) == 0:
		con.printf("\nNothing to do.\n")
		return nil
	}
	con.printf("\nTo do: %s to add, %s to overwrite.\n", count(r.New, "value"), display(l.toWrite(r.LoadCounts)-r.New))
	if !l.Yes {
		if err := confirm(ctx, con); err != nil {
			return err
		}
	}
	err := l.write(ctx)
	if l.line.clear(); err == nil && r.Failed > 0 {
		err = fmt.Errorf("%s could not be written", count(r.Failed, "row"))
	}
	if r.printRows(con, r.FailedRows, r.Failed, "REASON"); err != nil {
		return fmt.Errorf("%w. %s had been written and read back; the same command goes on from there", err, count(r.Written, "value"))
	}
	con.printf("\nDone. Wrote %s, and read each back.\n", count(r.Written, "value"))
	return nil
}

func (l *loading) write(ctx context.Context) error {
	previews := l.previews
	return l.rows.Batches(func(b *valuefile.Batch) error {
		previewed, request := previews[0], l.request(b)
		if previews = previews[1:]; l.toWrite(previewed.LoadCounts) == 0 {
			return nil
		}
		if l.Overwrite {
			request.Overwrite = previewed.digest
		}
		l.line.show("Wrote %s of %s", display(l.report.Written), count(l.toWrite(l.report.LoadCounts), "value"))
		result, err := l.runtime.Load(ctx, request)
		refused := 0
		for i, outcome := range result.Tags {
			l.report.addWrite(b, i, outcome)
			refused += len(outcome.Refused)
		}
		if refused > previewed.refused {
			return errors.New("the endpoint refuses rows that it took at the preview")
		}
		return err
	})
}
