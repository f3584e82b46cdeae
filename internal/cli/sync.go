package cli

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type syncCommand struct {
	operatorFlags
	Pattern string `arg:"" help:"The pattern's name."`
	Yes     bool   `help:"Do not ask."`
}

func (c syncCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	preview, err := previewStored(ctx, con, runtime, c.Pattern, &api.Pin{Nonce: rand.Text(), Renew: true})
	if err != nil {
		return err
	}
	// With --json, only the outcome goes to standard output.
	talk := con
	if c.JSON {
		talk.out = con.err
	}
	printPreview(talk, c.Pattern, preview)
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
		con.printf("\nDone. %s\n", record.Status.Counts.Sentence())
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
