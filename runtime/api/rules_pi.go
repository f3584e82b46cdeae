package api

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// longestPIName is where PI SQL stops. The archive itself sets no limit.
	longestPIName   = 1016
	bannedInPINames = "*?;{}[]|\\`'\""
)

// PIRules names properties as PI names its attributes. The default maps only those that come with a point, at no request of their own.
var PIRules = mapping.Rules{
	Destination:    "PI",
	Key:            mapping.Property{Name: "name", MaxLength: longestPIName, Normalize: piName},
	KeysIgnoreCase: true,
	Renames:        true,
	CostlyMarks:    true,
	NeedsStates:    true,
	Properties: []mapping.Property{
		{Name: "descriptor"},
		{Name: "engunits"},
		{Name: "step", Values: []string{"true", "false"}, Derived: "[tag.step]"},
		{Name: "zero", Derived: "[tag.zero]", Normalize: piNumber},
		{Name: "span", Derived: "[tag.span]", Normalize: piSpan},
		{Name: "displaydigits", Derived: "[tag.displaydigits]", Normalize: piDigits},
		{Name: "digitalset", Derived: "[tag.digitalset]", Fixed: true},
		{Name: "future", Values: []string{"true", "false"}, Derived: "[tag.future]", Fixed: true},
		// The source's class is not copied: PI would itself start to compute a Totalizer or an Alarm point.
		{Name: "ptclassname", Values: []string{"classic", "base"}, Derived: "classic", Fixed: true},
		{Name: "pointsource"},
		{Name: "instrumenttag"},
		{Name: "exdesc", Normalize: piExDesc},
		{Name: "ptsecurity"},
		{Name: "datasecurity"},
	},
	Types: map[series.Type][]string{
		series.Float16:   {"Float16", "Float32", "Float64"},
		series.Float32:   {"Float32", "Float64"},
		series.Float64:   {"Float64"},
		series.Int16:     {"Int16", "Int32", "Float32", "Float64"},
		series.Int32:     {"Int32", "Float64"},
		series.Digital:   {"Digital"},
		series.Timestamp: {"Timestamp"},
		series.String:    {"String"},
		series.Blob:      {"Blob"},
	},
	Default: mapping.Spec{
		Key:        new("[tag.name]"),
		Properties: map[string]string{"descriptor": "[tag.description]", "engunits": "[tag.uom]"},
	},
}

func piName(name string) (held, fault string) {
	switch first, _ := utf8.DecodeRuneInString(name); {
	case !unicode.IsLetter(first) && !unicode.IsDigit(first) && first != '_' && first != '%':
		fault = "a name must start with a letter, a digit, _ or %"
	case strings.ContainsAny(name, bannedInPINames) || strings.ContainsFunc(name, unicode.IsControl):
		fault = "a name cannot hold control characters or any of " + bannedInPINames
	case utf8.RuneCountInString(name) > longestPIName:
		fault = fmt.Sprintf("a name cannot be longer than %d characters", longestPIName)
	}
	return name, fault
}

func piNumber(text string) (held, fault string) {
	if text == "" {
		return "", ""
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return text, fmt.Sprintf("%q is not a number", text)
	}
	return strconv.FormatFloat(n, 'f', -1, 64), ""
}

// piSpan leaves out a span that PI would refuse, such as the 0 of a point that has no scale.
func piSpan(text string) (held, fault string) {
	if held, fault = piNumber(text); fault == "" && (held == "0" || strings.HasPrefix(held, "-")) {
		return "", ""
	}
	return held, fault
}

func piDigits(text string) (held, fault string) {
	if text == "" {
		return "", ""
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < -20 || n > 10 {
		return text, fmt.Sprintf("%q is not a whole number from -20 to 10", text)
	}
	return strconv.Itoa(n), ""
}

// piExDesc drops the mark of a source that is itself a copy.
func piExDesc(exDesc string) (held, fault string) {
	text, _ := SplitPIMark(exDesc)
	return text, ""
}

const piMarkStart = "[" + mapping.MarkKey + "="

// SplitPIMark parts a point's exdesc into its mark and the text around that.
func SplitPIMark(exDesc string) (text, mark string) {
	before, rest, _ := strings.Cut(exDesc, piMarkStart)
	mark, after, closed := strings.Cut(rest, "]")
	if !closed {
		return exDesc, ""
	}
	return strings.TrimSuffix(before, " ") + after, mark
}

// JoinPIMark returns the exdesc that holds both.
func JoinPIMark(text, mark string) string {
	if mark == "" {
		return text
	}
	if text != "" {
		text += " "
	}
	return text + piMarkStart + mark + "]"
}
