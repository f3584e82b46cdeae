package taglist

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// uncalculated stands in a cell whose formula was written by a script, and never worked out. XML cannot hold it.
const uncalculated = "\x00formula"

// uncalculatedCells gives their columns, by row number.
type uncalculatedCells map[int][]int

// checkArchive refuses what is too large, damaged or no workbook.
func checkArchive(file []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return damaged(err)
	}
	// The zip reader refuses a part that is longer than it declares.
	room := uint64(maxUnpackedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("the workbook unpacks to more than %d MB; %s", maxUnpackedBytes>>20, shrinkAdvice)
		}
		room -= part.UncompressedSize64
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(part.Name, "workbook.xml") }) {
		return errors.New("the file is a zip archive, but not an .xlsx workbook; save the list as .xlsx or CSV")
	}
	for _, part := range archive.File {
		if err := checkSum(part); err != nil {
			return damaged(fmt.Errorf("%s: %w", part.Name, err))
		}
	}
	return nil
}

// checkSum reads a part to its end, since the library ignores the errors of unpacking.
func checkSum(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, content)
	return errors.Join(err, content.Close())
}

// inspect finds what the library would read as empty cells or as the end of a sheet: damage, and formulas with no result.
func inspect(book *excelize.File) (uncalculatedCells, error) {
	found := uncalculatedCells{}
	for name, content := range sheetParts(book) {
		if err := found.scan(content); err != nil {
			return nil, damaged(fmt.Errorf("%s: %w", name, err))
		}
	}
	return found, nil
}

// sheetParts returns the XML of the sheets, by its name in the archive.
func sheetParts(book *excelize.File) map[string][]byte {
	parts := map[string][]byte{}
	for key, value := range book.Pkg.Range {
		name, content := key.(string), value.([]byte)
		if path.Ext(name) == ".xml" && (strings.Contains(name, "worksheets/") || bytes.Contains(content, []byte("sheetData"))) && path.Dir(name) != "customXml" {
			parts[name] = content
		}
	}
	return parts
}

func (u uncalculatedCells) scan(content []byte) error {
	var (
		cell            xml.StartElement
		inside          string
		formula, result bool
	)
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch inside = token.Name.Local; inside {
			case "c":
				cell, formula, result = token, false, false
			case "f":
				formula = true
			case "v":
				// Only a text can be empty as a result.
				result = attribute(cell, "t") == "str"
			}
		case xml.CharData:
			result = result || inside == "v"
		case xml.EndElement:
			if inside = ""; token.Name.Local == "c" && formula && !result {
				if column, number, err := excelize.CellNameToCoordinates(attribute(cell, "r")); err == nil {
					u[number] = append(u[number], column-1)
				}
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
