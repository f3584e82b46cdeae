package cli

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

type syncCommand struct {
	operatorFlags
	kindFlags
	Pattern string `arg:"" help:"The name of a pattern or an asset sync."`
	Yes     bool   `help:"Do not ask."`
}

func (c syncCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	preview, err := c.previewStored(ctx, con, runtime, c.Pattern, &api.Pin{Nonce: rand.Text(), Renew: true})
	if err != nil {
		return err
	}
	// With --json, only the outcome goes to standard output.
	talk := con
	if c.JSON {
		talk.out = con.err
	}
	printPreview(talk, c.Pattern, preview)
	if preview.Pending() && !c.Yes {
		if preview.Changes.CreateCount > 0 && preview.Assets == nil {
			talk.printf("A created tag is never deleted. ")
		}
		if err := confirm(ctx, talk); err != nil {
			return err
		}
	}
	status, counts, warnings, err := carryOut(ctx, runtime, c.Pattern, preview)
	if err != nil {
		return err
	}
	if c.JSON {
		err = con.printJSON(status)
	} else if preview.Pending() {
		con.printf("\nDone. %s\n", counts.SentenceOf(preview.Noun()))
	}
	if printWarnings(talk, warnings); err == nil && warnings != nil {
		return errors.New("some changes could not be made")
	}
	return err
}

// carryOut returns the status after a preview's changes, with those changes in it.
func carryOut(ctx context.Context, runtime *client.Client, name string, preview api.Preview) (status any, counts api.Counts, warnings api.Problems, err error) {
	request := api.SyncRequest{Pattern: name, Digest: preview.Changes.Digest}
	if preview.Assets != nil {
		record, err := runtime.SyncAssets(ctx, request)
		record.Status.Changes = api.AssetChanges{Changes: preview.Changes, Deletions: preview.Deletions()}
		return record.Status, record.Status.Counts, record.Warnings, err
	}
	record, err := runtime.Sync(ctx, request)
	record.Status.Changes = preview.Changes
	return record.Status, record.Status.Counts, record.Warnings, err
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
