package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// longestText keeps one value from filling a comment. No tag name is longer.
const longestText = 1100

// code returns text as a code span for a table's cell. Only there does a forge find no mention, link, emoji or HTML in it.
func code(text string) string { return strings.ReplaceAll(span(text), "|", `\|`) }

// span returns text as a code span outside a table. What would break the line or not be seen is spelt out.
func span(text string) string {
	if text == "" {
		return "*(empty)*"
	}
	var shown strings.Builder
	ticks, mostTicks, cut := 0, 0, ""
	for i, r := range []rune(text) {
		if i == longestText {
			cut = " *(cut)*"
			break
		}
		if ticks++; r != '`' {
			ticks = 0
		}
		mostTicks = max(mostTicks, ticks)
		if unicode.IsPrint(r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	fence, pad := strings.Repeat("`", mostTicks+1), ""
	if text = shown.String(); strings.Trim(text, "` ") != text && strings.TrimSpace(text) != "" {
		pad = " "
	}
	return fence + pad + text + pad + fence + cut
}

// table is a list that may be cut to fit. Its cells are Markdown.
type table struct {
	title   string
	columns []string
	rows    [][]string
	// unnamed counts the entries that the plan itself left out.
	unnamed int
	// rest says where to see what is not shown.
	rest string
}

func (t table) write(out *strings.Builder, mostRows int) {
	// Longer tables are folded, so that every heading is in view.
	const mostUnfolded = 20
	if len(t.rows)+t.unnamed == 0 {
		return
	}
	rows := t.rows[:min(len(t.rows), mostRows)]
	if len(rows) > mostUnfolded {
		fmt.Fprintf(out, "<details><summary><b>%s</b></summary>\n\n", t.title)
		defer out.WriteString("</details>\n\n")
	} else {
		fmt.Fprintf(out, "**%s**\n\n", t.title)
	}
	if len(rows) > 0 {
		fmt.Fprintf(out, "| %s |\n%s|\n", strings.Join(t.columns, " | "), strings.Repeat("| --- ", len(t.columns)))
		for _, row := range rows {
			fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
		}
		out.WriteString("\n")
	}
	if left := len(t.rows) - len(rows) + t.unnamed; left > 0 {
		fmt.Fprintf(out, "Not shown: %s more. %s\n\n", count(left), t.rest)
	}
}

func count(n int) string { return humanize.Comma(int64(n)) }
