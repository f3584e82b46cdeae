package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type verifyCommand struct {
	operatorFlags
	Task string `arg:"" help:"The task's name."`
}

var comparisonColumns = []column[api.TagComparison]{
	{"TAG", func(t api.TagComparison) any { return t.Tag }},
	{"EQUAL", func(t api.TagComparison) any { return t.Equal }},
	{"MISSING", func(t api.TagComparison) any { return t.Missing }},
	{"DIFFERENT", func(t api.TagComparison) any { return t.Different }},
	{"EXTRA", func(t api.TagComparison) any { return t.Extra }},
	{"ERROR", func(t api.TagComparison) any { return t.Error }},
}

func (c verifyCommand) Run(ctx context.Context, con console) error {
	runtime, err := c.client()
	if err != nil {
		return err
	}
	v, err := runtime.Verify(ctx, api.VerifyRequest{Task: c.Task})
	if err != nil {
		return err
	}
	if c.JSON {
		err = con.printJSON(v)
	} else {
		printVerification(con, v)
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(v.Differences, func(t api.TagComparison) bool { return t.Error != "" }):
		return errors.New("some tags could not be compared")
	case len(v.Differences) > 0:
		return errDifferent
	default:
		return nil
	}
}

func printVerification(con console, v api.Verification) {
	con.printf("Compared %s tags: %s values equal, %s missing, %s different, %s extra.\n",
		display(v.Tags), display(v.Equal), display(v.Missing), display(v.Different), display(v.Extra))
	printTable(con, comparisonColumns, v.Differences)
	if v.Owing > 0 {
		con.printf("%s tags have history still to copy, which was not compared.\n", display(v.Owing))
	} else if len(v.Differences) == 0 {
		con.printf("Source and destination are equal.\n")
	}
}
