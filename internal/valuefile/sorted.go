package valuefile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// runBytes is how much is sorted in memory at a time.
var runBytes = 16 << 20

// Row is a row that could be read. Tag is its tag's place in Sorted.keys, and Time is in nanoseconds since 1970.
type Row struct {
	Tag     int
	Time    int64
	Line    int64
	Value   string
	Quality byte
}

func compareRows(a, b Row) int {
	if a.Tag != b.Tag {
		return a.Tag - b.Tag
	}
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Line, b.Line))
}

// Sorted is a private copy of a file's rows, in sorted runs on disk. So rows of one
// tag and time meet wherever they stood, and what is written is what was previewed.
type Sorted struct {
	// Len is the number of rows.
	Len int
	// keys names each tag as the endpoint does, and names as the file first does.
	keys, names []string

	file *os.File
	// ends holds where each run ends in the file.
	ends []int64

	pending      []Row
	pendingBytes int
}

func (s *Sorted) add(row Row) error {
	const rowBytes = 48
	row.Value = strings.Clone(row.Value) // or it would keep its whole line alive
	s.pending, s.pendingBytes, s.Len = append(s.pending, row), s.pendingBytes+rowBytes+len(row.Value), s.Len+1
	if s.pendingBytes < runBytes {
		return nil
	}
	return s.flush()
}

func (s *Sorted) flush() error {
	if err := s.writeRun(); err != nil {
		return fmt.Errorf("sort the rows in the temporary folder: %w; make room there, or set TMPDIR (TMP on Windows)", err)
	}
	s.pending, s.pendingBytes = s.pending[:0], 0
	return nil
}

func (s *Sorted) writeRun() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "tagsync-load-"); err != nil {
			return err
		}
		// So that a kill leaves nothing behind. Windows refuses, and Close does it there.
		_ = os.Remove(s.file.Name())
	}
	slices.SortFunc(s.pending, compareRows)
	out := bufio.NewWriter(s.file)
	for _, row := range s.pending {
		encoded := out.AvailableBuffer()
		for _, n := range [...]int64{int64(row.Tag), row.Time, row.Line, int64(row.Quality), int64(len(row.Value))} {
			encoded = binary.AppendVarint(encoded, n)
		}
		_, _ = out.Write(append(encoded, row.Value...)) // Flush reports it
	}
	if err := out.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.ends = append(s.ends, end)
	return err
}

// Close deletes the copy.
func (s *Sorted) Close() error {
	if s.file == nil {
		return nil
	}
	defer func() { _ = os.Remove(s.file.Name()) }()
	return s.file.Close()
}

// run is a sorted part of the rows, with the next of them.
type run struct {
	in   *bufio.Reader
	head Row
}

func (r *run) advance() (err error) {
	var fields [5]int64
	for i := range fields {
		if fields[i], err = binary.ReadVarint(r.in); err != nil {
			return err
		}
	}
	value := make([]byte, fields[4])
	_, err = io.ReadFull(r.in, value)
	r.head = Row{Tag: int(fields[0]), Time: fields[1], Line: fields[2], Quality: byte(fields[3]), Value: string(value)}
	return err
}

// each visits the rows by tag, time and line.
func (s *Sorted) each(visit func(Row) error) error {
	// The run with the next row is last.
	var runs []*run
	queue := func(r *run) error {
		if err := r.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the sorted rows: %w", err)
		}
		at, _ := slices.BinarySearchFunc(runs, r, func(a, b *run) int { return compareRows(b.head, a.head) })
		runs = slices.Insert(runs, at, r)
		return nil
	}
	start := int64(0)
	for _, end := range s.ends {
		if err := queue(&run{in: bufio.NewReader(io.NewSectionReader(s.file, start, end-start))}); err != nil {
			return err
		}
		start = end
	}
	for len(runs) > 0 {
		next := runs[len(runs)-1]
		runs = runs[:len(runs)-1]
		if err := visit(next.head); err != nil {
			return err
		}
		if err := queue(next); err != nil {
			return err
		}
	}
	return nil
}
