package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

// listFlags are those of the commands that print rows.
type listFlags struct {
	operatorFlags
	CSV bool `xor:"format" help:"Print CSV."`
}

type pageFlags struct {
	listFlags
	Limit int `help:"The most rows to print. Default: all." placeholder:"N"`
}

// printList prints the pages that fetch returns. Only a table is held until the last, since its columns are as wide as their widest cell.
func printList[T any](con console, f pageFlags, columns []column[T], none string, fetch func(api.Page) (api.List[T], error)) error {
	if f.Limit < 0 {
		return errors.New("--limit cannot be negative; leave it out for all rows")
	}
	var out rowWriter[T]
	switch {
	case f.JSON:
		out = &jsonArray[T]{out: con.out}
	case f.CSV:
		out = csvRows[T]{table.NewCSV(con.out, columns)}
	default:
		out = newAlignedTable(con, columns, none+"\n")
	}
	more, err := client.EachPage(cmp.Or(f.Limit, math.MaxInt), fetch, out.Write)
	if err != nil {
		return err
	}
	if err = out.Close(); more {
		_, _ = fmt.Fprintf(con.err, "More rows fit than --limit %d shows.\n", f.Limit)
	}
	return err
}

// rowWriter prints a list a page at a time. It is closed only if the list is whole.
type rowWriter[T any] interface {
	Write(rows []T) error
	Close() error
}

type csvRows[T any] struct{ table.CSV[T] }

func (csvRows[T]) Close() error { return nil }

// jsonArray prints what printJSON would for all the rows together.
type jsonArray[T any] struct {
	out    io.Writer
	opened bool
}

func (a *jsonArray[T]) Write(rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	var page bytes.Buffer
	if err := (console{out: &page}).printJSON(rows); err != nil {
		return err
	}
	text := bytes.TrimSuffix(page.Bytes(), []byte(endOfArray))
	if a.opened {
		text[0] = ','
	}
	a.opened = true
	_, err := a.out.Write(text)
	return err
}

const endOfArray = "\n]\n"

func (a *jsonArray[T]) Close() error {
	if !a.opened {
		return console{out: a.out}.printJSON([]T{})
	}
	_, err := io.WriteString(a.out, endOfArray)
	return err
}
