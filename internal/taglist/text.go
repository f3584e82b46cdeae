package taglist

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// separators starts with those that no tag name can hold.
const separators = "\t;|,"

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// declaration is the first line by which a file tells Excel its separator.
	declaration = regexp.MustCompile(`^"?sep=([` + separators + `])"?\n`)
	// remark is a comment or a declaration. No tag name starts with "#".
	remark = regexp.MustCompile(`^(#+( +[^\s,;|].*)?|"?sep=.?"?)$`)
)

func readText(file []byte) ([]string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	if err != nil || slices.Contains(decoded, 0) {
		return nil, errors.New("the file is not UTF-8 text, nor UTF-16 with a BOM; save it as CSV UTF-8, or as .xlsx")
	}
	text := lineEnds.Replace(string(decoded))
	if strings.Count(text, "\n") > maxRows {
		return nil, errTooManyCells
	}
	lines := splitLines(text)
	var separator rune
	if declared := declaration.FindStringSubmatch(text); declared != nil {
		separator = rune(declared[1][0])
	} else if separator, err = findSeparator(lines); err != nil {
		return nil, err
	}
	if separator == 0 {
		return readTable(unquoted(lines))
	}
	rows, err := splitRecords(text, separator)
	if err == nil {
		err = checkWidths(rows, separator)
	}
	if err != nil {
		return nil, err
	}
	return readTable(rows)
}

// splitLines returns each line as a row of one cell.
func splitLines(text string) (lines []row) {
	for i, line := range strings.Split(text, "\n") {
		if !remark.MatchString(trim(line)) {
			lines = appendRow(lines, i+1, []string{line})
		}
	}
	return lines
}

// unquoted takes off the quotes that a spreadsheet puts around a name with a comma.
func unquoted(lines []row) (rows []row) {
	for _, line := range lines {
		if cell := line.cells[0]; isQuoted(cell) {
			line.cells = []string{cell[1 : len(cell)-1]}
		}
		rows = appendRow(rows, line.number, line.cells)
	}
	return rows
}

func isQuoted(line string) bool {
	return strings.Count(line, `"`) == 2 && line[0] == '"' && line[len(line)-1] == '"'
}

// findSeparator returns the one that the header uses, or 0 where each line is one name.
func findSeparator(lines []row) (rune, error) {
	top := lines[:min(len(lines), mostTitleRows+1)]
	for _, separator := range separators {
		split := splitRoughly(top, separator)
		if at := findHeader(split); at >= 0 && len(split[at].cells) > 1 {
			return separator, nil
		}
	}
	for _, separator := range separators[:len(separators)-1] {
		if slices.ContainsFunc(lines, func(line row) bool { return strings.ContainsRune(line.cells[0], separator) }) {
			return separator, nil
		}
	}
	if findHeader(splitRoughly(top, ',')) >= 0 {
		// No name ends in a comma, so that is an empty column.
		if slices.ContainsFunc(lines, func(line row) bool { return strings.HasSuffix(line.cells[0], ",") }) {
			return ',', nil
		}
		return 0, nil
	}
	return commaOrNone(lines)
}

// splitRoughly ignores quoting, which is enough to tell headings and point types.
func splitRoughly(lines []row, separator rune) (rows []row) {
	const mostColumns = 1 << 14
	for _, line := range lines {
		cells := []string{line.cells[0]}
		if !isQuoted(cells[0]) {
			cells = strings.SplitN(cells[0], string(separator), mostColumns)
		}
		for i, cell := range cells {
			cells[i] = strings.Trim(trim(cell), `"`)
		}
		rows = appendRow(rows, line.number, cells)
	}
	return rows
}

// commaOrNone decides whether the commas of a file with no header part columns, or are inside names.
func commaOrNone(lines []row) (rune, error) {
	var withComma []row
	bareName := false
	for _, line := range lines {
		text := line.cells[0]
		if !strings.Contains(text, ",") || isQuoted(text) {
			bareName = bareName || !isProse(text)
			continue
		}
		split := splitRoughly([]row{line}, ',')
		if strings.HasSuffix(text, ",") || text[0] == ',' || slices.ContainsFunc(split, hasPointType) {
			return ',', nil
		}
		withComma = append(withComma, line)
	}
	if !bareName && len(withComma) > len(lines)/2 {
		return 0, withComma[0].errorf(`%.80q could be one name with a comma, or several columns; if each line is one name, add the line "Name" at the top, and otherwise %s`,
			withComma[0].cells[0], headerAdvice)
	}
	return 0, nil
}

func hasPointType(r row) bool { return slices.ContainsFunc(r.cells[1:], api.IsPointType) }

func splitRecords(text string, separator rune) (rows []row, err error) {
	if strings.Count(text, string(separator)) > maxCells {
		return nil, errTooManyCells
	}
	reader := newReader(text, separator)
	// Descriptions that were typed hold bare quotes, as in 3" pipe.
	reader.LazyQuotes = true
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		number, _ := reader.FieldPos(0)
		record := text[start:reader.InputOffset()]
		if swallowsRows(record, cells, separator) {
			return nil, row{number: number}.errorf(`a quote (") is not closed, so it takes in the rows after it; close it, or remove it`)
		}
		// Only a row of one cell is a remark: another column than the name's may start with "#".
		if !remark.MatchString(trim(record)) || (row{cells: cells}).filled() > 1 {
			rows = appendRow(rows, number, cells)
		}
	}
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// swallowsRows reports whether a cell spans lines by a stray quote or a ditto mark, and not as a spreadsheet writes a line break.
func swallowsRows(record string, cells []string, separator rune) bool {
	spans := false
	for _, cell := range cells {
		if strings.Contains(cell, "\n") {
			if spans = true; (cell[0] == '\n' || rune(cell[0]) == separator) && strings.HasSuffix(cell, string(separator)) {
				return true
			}
		}
	}
	if !spans {
		return false
	}
	_, err := newReader(record, separator).Read()
	return err != nil
}

// checkWidths refuses a row with more cells than the header, since a separator in its text has cut a name or moved the columns.
func checkWidths(rows []row, separator rune) error {
	at := findHeader(rows)
	if at < 0 {
		return nil
	}
	width, below := len(rows[at].cells), rows[at+1:]
	// Some programs end every row but the header with a separator.
	padded := len(below) > 1 && !slices.ContainsFunc(below, func(r row) bool { return len(r.cells) != len(below[0].cells) })
	for _, r := range below {
		if len(r.cells) > width && (!padded || strings.Join(r.cells[width:], "") != "") {
			return r.errorf("it has %d cells, but the header has %d; put double quotes around each text that holds %q", len(r.cells), width, separator)
		}
	}
	return nil
}
