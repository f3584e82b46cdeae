package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/tagsync/terraform-provider-tagsync/internal/report"
)

type reportCommand struct {
	File     string `arg:"" optional:"" help:"The output of terraform show -json PLAN. Default: standard input."`
	Title    string `help:"Words for the heading, such as the site and the commit." placeholder:"TEXT"`
	MaxBytes int    `help:"Cuts the lists so that the report fits. Default: 60000, for a comment on GitHub." placeholder:"N"`
}

func (c reportCommand) Run(con console) error {
	size := cmp.Or(c.MaxBytes, report.DefaultBytes)
	if size < report.FewestBytes {
		return fmt.Errorf("--max-bytes: %d is too few for a report; use %d or more", size, report.FewestBytes)
	}
	input := con.in
	if c.File != "" && c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		input = file
	} else if file, ok := input.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		return errors.New("no plan is given; name a file, or run `terraform show -json PLAN | tagsync report`")
	}
	plan, err := report.Read(input)
	if err != nil {
		return err
	}
	_, err = io.WriteString(con.out, plan.Markdown(c.Title, size))
	return err
}
