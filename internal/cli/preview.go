package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

type previewCommand struct {
	listFlags
	kindFlags
	Pattern string `arg:"" optional:"" help:"The name of a pattern or an asset sync."`
	Digest  string `help:"In place of a pattern, list all that a plan's digest stands for. It reads no endpoint."`
	All     bool   `help:"List every tag or object that needs attention, beyond preview_limit. --csv and --digest always do."`
}

// kindFlags picks between a pattern and an asset sync of one name.
type kindFlags struct {
	AssetSync bool `help:"The name is an asset sync's. Needed only if a pattern has the same."`
}

// find returns the pattern with a name, or else the asset sync.
func (f kindFlags) find(ctx context.Context, runtime *client.Client, name string) (api.Pattern, *api.AssetSync, error) {
	pattern, err := runtime.Patterns().Get(ctx, name)
	if f.AssetSync || api.Is(err, api.NotFound) {
		if sync, syncErr := runtime.AssetSyncs().Get(ctx, name); syncErr == nil || f.AssetSync {
			return api.Pattern{}, &sync.Spec, syncErr
		}
	}
	return pattern.Spec, nil, err
}

// previewStored previews what has a name. It keeps the result if pin is set.
func (f kindFlags) previewStored(ctx context.Context, con console, runtime *client.Client, name string, pin *api.Pin) (api.Preview, error) {
	line := con.progress()
	line.show("Reading both sides...")
	defer line.clear()
	switch pattern, sync, err := f.find(ctx, runtime, name); {
	case err != nil:
		return api.Preview{}, err
	case sync != nil:
		return runtime.PreviewAssets(ctx, api.AssetPreviewRequest{Sync: *sync, Pin: pin})
	default:
		return runtime.Preview(ctx, api.PreviewRequest{Pattern: pattern, Pin: pin})
	}
}

func (c previewCommand) Run(ctx context.Context, con console) error {
	if (c.Pattern == "") == (c.Digest == "") {
		return errors.New("name either a pattern or an asset sync or, with --digest, the changes of a plan")
	}
	runtime, err := c.client()
	if err != nil {
		return err
	}
	if c.Digest != "" {
		return c.list(ctx, con, runtime, strings.TrimSpace(c.Digest))
	}
	var pin *api.Pin
	if c.All || c.CSV {
		pin = &api.Pin{Aside: true}
	}
	preview, err := c.previewStored(ctx, con, runtime, c.Pattern, pin)
	switch {
	case err != nil:
	case pin != nil:
		printWarnings(console{out: con.err}, preview.Warnings)
		err = c.list(ctx, con, runtime, preview.Changes.Digest)
	case c.JSON:
		err = con.printJSON(preview)
	default:
		printPreview(con, c.Pattern, preview)
	}
	if err == nil && (preview.Pending() || preview.Counts.Found < preview.Counts.Total) {
		return errDifferent
	}
	return err
}

// headed names the column of tags after what it lists.
func headed[T any](columns []column[T], noun string) []column[T] {
	return table.Renamed(columns, "TAG", strings.ToUpper(noun))
}

// list prints the whole set behind a digest.
func (c previewCommand) list(ctx context.Context, con console, runtime *client.Client, digest string) error {
	all, err := runtime.Changes(ctx, api.ChangeFilter{Digest: digest})
	for err == nil && all.Next != 0 {
		var page api.ChangePage
		page, err = runtime.Changes(ctx, api.ChangeFilter{Digest: digest, After: all.Next})
		all.Rows, all.Next = append(all.Rows, page.Rows...), page.Next
	}
	switch {
	case err != nil:
	case c.JSON:
		err = con.printJSON(all)
	case c.CSV:
		err = printCSV(con, headed(table.ChangesInFull, all.Kind.Noun()), all.Rows)
	default:
		con.printf("%s: %s\n", all.Pattern, all.Summary)
		printTable(con, headed(table.Changes, all.Kind.Noun()), all.Rows)
		printWarnings(con, all.Refusal)
	}
	if err == nil && len(all.Rows) > 0 {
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

func printPreview(con console, pattern string, p api.Preview) {
	c, d := p.Changes, p.Deletions()
	con.printf("%s\n", p.Counts.SentenceOf(p.Noun()))
	for _, query := range slices.Sorted(maps.Keys(p.ByQuery)) {
		con.printf("  %s from the query %q\n", display(p.ByQuery[query]), query)
	}
	var rows []changeRow
	for _, sort := range []struct {
		action string
		keys   map[string]string
	}{{"create", c.Create}, {"adopt", c.Adopt}, {"orphan", c.Orphan}, {"delete", d.Delete}} {
		for _, tag := range slices.Sorted(maps.Keys(sort.keys)) {
			rows = append(rows, changeRow{sort.action, tag, sort.keys[tag]})
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(c.Update)) {
		rows = append(rows, changeRow{"update", tag, table.Edits(c.Update[tag])})
	}
	printTable(con, headed(changeColumns, p.Noun()), rows)
	if hidden := c.CreateCount + c.UpdateCount + c.AdoptCount + c.OrphanCount + d.DeleteCount - len(rows); hidden > 0 {
		listing := fmt.Sprintf("tagsync preview %q --all", pattern)
		if p.Assets != nil {
			listing += " --asset-sync"
		}
		if c.Digest != "" {
			listing = api.ListCommand(c.Digest)
		}
		con.printf("and %s more, beyond preview_limit; `%s` lists all\n", display(hidden), listing)
	}
	printWarnings(con, p.Warnings)
	if !p.Pending() {
		con.printf("\nNothing to do.\n")
		return
	}
	deletions := ""
	if p.Assets != nil {
		deletions = fmt.Sprintf(", %s to delete", display(d.DeleteCount))
	}
	con.printf("\nTo do: %s to create, %s to update, %s to adopt, %s to orphan%s.\n",
		display(c.CreateCount), display(c.UpdateCount), display(c.AdoptCount), display(c.OrphanCount), deletions)
}

func printWarnings(con console, warnings api.Problems) {
	for _, w := range warnings {
		con.printf("\n")
		for line := range strings.Lines(w.Message) {
			con.printf("%s\n", display(line))
		}
	}
}
