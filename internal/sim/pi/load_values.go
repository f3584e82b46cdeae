package pi

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const valuesHeader = "tag,timestamp,value"

// LoadValues adds the events of a CSV file with the columns tag, timestamp and
// value, in any order of rows and columns. The points must exist.
//
// Events are stored as they are, without compression. The value of a digital
// point is the name of a state, which gets the next free code when it is first
// seen. On an error no event is stored.
func (s *Server) LoadValues(r io.Reader) error {
	text, err := readText(r)
	if err != nil {
		return err
	}
	file, err := openValues(text)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	loaded, err := file.read(s.archive)
	if err != nil {
		return err
	}
	for p, events := range loaded {
		events = append(p.history.events, events...)
		slices.SortStableFunc(events, func(x, y event) int { return cmp.Compare(x.at, y.at) })
		p.history = history{events: events}
	}
	return nil
}

// valuesFile is a CSV file whose header has been read.
type valuesFile struct {
	rows *csv.Reader
	// skipped counts the lines above the header.
	skipped               int
	tag, timestamp, value int
	// decimalMark is the one that the file has used so far, if any.
	decimalMark string
}

// openValues finds the header, below any title, and from it the separator.
func openValues(text []byte) (*valuesFile, error) {
	if !bytes.Contains(text, []byte("\n")) {
		// Excel's "CSV (Macintosh)" ends lines with a carriage return alone.
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	skipped, rest := 0, text
	for line := range bytes.Lines(text) {
		for _, separator := range ",;\t|" {
			if !bytes.ContainsRune(line, separator) {
				continue
			}
			f := &valuesFile{rows: csv.NewReader(bytes.NewReader(rest)), skipped: skipped}
			f.rows.Comma, f.rows.FieldsPerRecord, f.rows.ReuseRecord = separator, -1, true
			f.rows.TrimLeadingSpace = bytes.Contains(line, []byte(string(separator)+" "))
			if found, err := f.readHeader(); found {
				return f, err
			}
		}
		if skipped, rest = skipped+1, rest[len(line):]; skipped == 20 {
			break
		}
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	return nil, fmt.Errorf("line 1: the file starts with %.80q: put the header %s above the values", bytes.TrimSpace(first), valuesHeader)
}

func (f *valuesFile) readHeader() (found bool, err error) {
	names, _ := f.rows.Read() // a line that is not CSV has no names, and is not the header
	for i, name := range names {
		names[i] = strings.ToLower(strings.TrimSpace(name))
	}
	f.tag, f.timestamp, f.value = slices.Index(names, "tag"), slices.Index(names, "timestamp"), slices.Index(names, "value")
	if min(f.tag, f.timestamp, f.value) < 0 {
		return false, nil
	}
	for i, name := range names {
		if name != "" && !f.reads(i) {
			return true, fmt.Errorf("line %d: column %q would be ignored: remove it, leaving %s", f.skipped+1, name, valuesHeader)
		}
	}
	return true, nil
}

func (f *valuesFile) reads(column int) bool {
	return column == f.tag || column == f.timestamp || column == f.value
}

func (f *valuesFile) read(a *archive) (map[*point][]event, error) {
	loaded := map[*point][]event{}
	for {
		row, err := f.rows.Read()
		if errors.Is(err, io.EOF) {
			return loaded, nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w: put the field in quotes, and double the quotes inside it", f.skipped+malformed.StartLine, malformed.Err)
		}
		if !slices.ContainsFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			continue
		}
		p, e, err := f.parseRow(a, row)
		if err != nil {
			line, _ := f.rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", f.skipped+line, err)
		}
		loaded[p] = append(loaded[p], e)
	}
}

func (f *valuesFile) parseRow(a *archive, row []string) (*point, event, error) {
	if len(row) <= max(f.tag, f.timestamp, f.value) {
		return nil, event{}, fmt.Errorf("the row %q is too short: give a tag, a timestamp and a value", strings.Join(row, string(f.rows.Comma)))
	}
	for i, cell := range row {
		if !f.reads(i) && strings.TrimSpace(cell) != "" {
			return nil, event{}, fmt.Errorf("%q is in no column: remove it, or quote a value that holds %q", cell, f.rows.Comma)
		}
	}
	p := cmp.Or(a.pointNamed(row[f.tag]), a.pointNamed(strings.TrimSpace(row[f.tag])))
	if p == nil {
		return nil, event{}, fmt.Errorf("there is no point %q: correct the name, or add it to the points file", row[f.tag])
	}
	t, ok := parseLayouts(zonedLayouts, strings.TrimSpace(row[f.timestamp]), time.UTC)
	if !ok {
		return nil, event{}, fmt.Errorf("the timestamp %q is not a date and time with a zone: write it like 2017-03-17T07:00:00Z", row[f.timestamp])
	}
	e, err := f.parseValue(a, p, row[f.value])
	if err != nil {
		return nil, event{}, err
	}
	e.at = a.onGrid(ticksOf(t))
	return p, e, a.checkWritable(p, e.at)
}

func (f *valuesFile) parseValue(a *archive, p *point, cell string) (event, error) {
	if p.pointType == typeString {
		return a.fromText(p, cell)
	}
	text := strings.TrimSpace(cell)
	_, isSystem := a.system.code(text)
	switch {
	case text == "":
		return event{}, fmt.Errorf("point %q has no value: give one, or a system state such as No Data, or remove the row", p.name)
	case p.pointType == typeDigital && !isSystem:
		return a.fromPlain(p, text)
	case isSystem || p.pointType == typeTimestamp || p.pointType == typeBlob:
		return a.fromText(p, text)
	}
	// Spreadsheets that separate with semicolons write decimal commas. With both marks in a file, one groups thousands.
	if i := strings.IndexAny(text, ".,"); i >= 0 && f.rows.Comma == ';' {
		if f.decimalMark = cmp.Or(f.decimalMark, text[i:i+1]); f.decimalMark != text[i:i+1] {
			return event{}, fmt.Errorf("%q is ambiguous after numbers with %q: use one decimal mark and no thousands separator", text, f.decimalMark)
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	n, err := parseNumber(text)
	if err != nil {
		return event{}, fmt.Errorf("%s point %q cannot hold %q: write a plain number like 1234.5, or a system state such as Bad Input", p.pointType, p.name, cell)
	}
	e, err := a.fromNumber(p, n)
	if err != nil {
		return e, fmt.Errorf("%w: correct the value or the PointType", err)
	}
	return e, nil
}
