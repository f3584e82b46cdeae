// Package spreadsheet holds what the readers of users' tables share: how a spreadsheet saves text, and how people type cells.
package spreadsheet

import (
	"regexp"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/width"
)

const (
	// Separators starts with those that no tag name can hold.
	Separators = "\t;|,"
	// MostTitleRows bounds what may stand above a header.
	MostTitleRows = 30
)

// The first bytes of a workbook.
const (
	WorkbookMagic    = "PK\x03\x04"
	OldWorkbookMagic = "\xd0\xcf\x11\xe0"
)

// TagHeadings are the keywords over a column of tag names.
var TagHeadings = strings.Fields("name names tag tags tagname tagnames pitag pitags pitagname pipoint pipointname pointname")

// Remark is a comment, or the line by which a file tells Excel its separator. No tag name starts with "#".
var Remark = regexp.MustCompile(`^(#+( +[^\s,;|].*)?|"?sep=.?"?)$`)

// Decoder turns a file into UTF-8 whose lines end in "\n".
func Decoder() transform.Transformer {
	return transform.Chain(encodings.BOMOverride(encodings.UTF8.NewDecoder()), new(lineEnds))
}

// lineEnds turns "\r\n" and "\r" into "\n".
type lineEnds struct{ afterReturn bool }

func (l *lineEnds) Reset() { l.afterReturn = false }

func (l *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		b := src[read]
		if dst[written] = b; b == '\r' {
			dst[written] = '\n'
		}
		if b != '\n' || !l.afterReturn {
			written++
		}
		l.afterReturn = b == '\r'
	}
	return written, read, nil
}

// Invisible reports whether a character is a space, or shows nothing.
func Invisible(r rune) bool {
	return unicode.IsSpace(r) || (r > unicode.MaxASCII && unicode.Is(unicode.Cf, r))
}

// Trim takes what is invisible off both ends of a cell.
func Trim(cell string) string { return strings.TrimFunc(cell, Invisible) }

// Keyword returns a heading or a mark without the case, spacing and width that it was typed in.
func Keyword(cell string) string {
	const longest = 60
	if len(cell) > longest {
		return cell
	}
	return strings.Map(func(r rune) rune {
		if Invisible(r) || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(width.Fold.String(cell)))
}
