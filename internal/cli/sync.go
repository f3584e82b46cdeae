package cli

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

type previewCommand struct {
	operatorFlags
	Pattern string `arg:"" help:"The pattern's name."`
}

// preview keeps the result for a sync if pin is set.
func (c previewCommand) preview(ctx context.Context, con console, pin *api.Pin) (*client.Client, api.Preview, error) {
	runtime, err := c.client()
	if err != nil {
		return nil, api.Preview{}, err
	}
	record, err := runtime.Patterns().Get(ctx, c.Pattern)
	if err != nil {
		return nil, api.Preview{}, err
	}
	line := con.progress()
	line.show("Reading both sides...")
	defer line.clear()
	preview, err := runtime.Preview(ctx, api.PreviewRequest{Pattern: record.Spec, Pin: pin})
	return runtime, preview, err
}

func (c previewCommand) Run(ctx context.Context, con console) error {
	_, preview, err := c.preview(ctx, con, nil)
	if err != nil {
		return err
	}
	if c.JSON {
		err = con.printJSON(preview)
	} else {
		printPreview(con, preview)
	}
	if err == nil && (preview.Changes.Pending() || preview.Counts.Found < preview.Counts.Total) {
		return errDifferent
	}
	return err
}

type changeRow struct{ action, tag, detail string }

var changeColumns = []column[changeRow]{
	{"ACTION", func(r changeRow) any { return r.action }},
	{"TAG", func(r changeRow) any { return r.tag }},
	{"AT THE DESTINATION", func(r changeRow) any { return r.detail }},
}

func printPreview(con console, p api.Preview) {
	c := p.Changes
	printCounts(con, p.Counts)
	for _, query := range slices.Sorted(maps.Keys(p.ByQuery)) {
		con.printf("  %s from the query %q\n", display(p.ByQuery[query]), query)
	}
	var rows []changeRow
	for _, sort := range []struct {
		action string
		keys   map[string]string
	}{{"create", c.Create}, {"adopt", c.Adopt}, {"orphan", c.Orphan}} {
		for _, tag := range slices.Sorted(maps.Keys(sort.keys)) {
			rows = append(rows, changeRow{sort.action, tag, sort.keys[tag]})
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(c.Update)) {
		rows = append(rows, changeRow{"update", tag, describeEdits(c.Update[tag])})
	}
	printTable(con, changeColumns, rows)
	if hidden := c.CreateCount + c.UpdateCount + c.AdoptCount + c.OrphanCount - len(rows); hidden > 0 {
		con.printf("and %s more, beyond the pattern's preview_limit\n", display(hidden))
	}
	printWarnings(con, p.Warnings)
	if !c.Pending() {
		con.printf("\nNothing to do.\n")
		return
	}
	con.printf("\nTo do: %s to create, %s to update, %s to adopt, %s to orphan.\n",
		display(c.CreateCount), display(c.UpdateCount), display(c.AdoptCount), display(c.OrphanCount))
}

func printCounts(con console, c api.Counts) {
	con.printf("%s: %s Found, %s Missing, %s Out of Sync, %s in conflict.\n",
		count(c.Total, "tag"), display(c.Found), display(c.Missing), display(c.OutOfSync), display(c.Conflicts))
}

func printWarnings(con console, warnings api.Problems) {
	for _, w := range warnings {
		con.printf("\n")
		for line := range strings.Lines(w.Message) {
			con.printf("%s\n", display(line))
		}
	}
}

type syncCommand struct {
	previewCommand
	Yes bool `help:"Do not ask."`
}

func (c syncCommand) Run(ctx context.Context, con console) error {
	runtime, preview, err := c.preview(ctx, con, &api.Pin{Nonce: rand.Text(), Renew: true})
	if err != nil {
		return err
	}
	// With --json, only the outcome goes to standard output.
	talk := con
	if c.JSON {
		talk.out = con.err
	}
	printPreview(talk, preview)
	if preview.Changes.Pending() && !c.Yes {
		if preview.Changes.CreateCount > 0 {
			talk.printf("A created tag is never deleted. ")
		}
		if err := confirm(ctx, talk); err != nil {
			return err
		}
	}
	record, err := runtime.Sync(ctx, api.SyncRequest{Pattern: c.Pattern, Digest: preview.Changes.Digest})
	if err != nil {
		return err
	}
	if c.JSON {
		record.Status.Changes = preview.Changes
		err = con.printJSON(record.Status)
	} else if preview.Changes.Pending() {
		con.printf("\nDone. ")
		printCounts(con, record.Status.Counts)
	}
	if printWarnings(talk, record.Warnings); err == nil && record.Warnings != nil {
		return errors.New("some changes could not be made")
	}
	return err
}

func confirm(ctx context.Context, con console) error {
	con.printf(`Type "yes" to make exactly these changes: `)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(con.in).ReadString('\n') // no answer is no
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "yes" || answer == "y" {
			return nil
		}
	case <-ctx.Done():
	}
	con.printf("\n")
	return errors.New("nothing was changed; answer yes, or pass --yes")
}
