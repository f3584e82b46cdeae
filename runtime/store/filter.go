package store

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// parameters collects the arguments of a query that is put together from a filter.
type parameters []any

// add returns the placeholder for a value.
func (p *parameters) add(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

// maskOf returns a valid mask, or for no text one that fits all.
func maskOf(text string) series.Mask {
	mask, _ := series.ParseMask(cmp.Or(text, "*"))
	return mask
}

var likeEscapes = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_", "*", "%", "?", "_")

// fits returns the condition for a folded column to fit a mask's wide form, so a mask with sets must be applied to the rows too.
func (p *parameters) fits(column string, mask series.Mask) string {
	wide := series.Fold(mask.Wide())
	if wide == "*" {
		return ""
	}
	if mask.Plain() {
		return ` AND ` + column + ` = ` + p.add(wide)
	}
	var condition string
	// A literal start narrows the search to a range of an index. If only a star follows, that range is the whole test.
	start := wide[:strings.IndexAny(wide, "*?")]
	if start != "" {
		condition = ` AND ` + column + ` >= ` + p.add(start) + ` AND ` + column + ` < ` + p.add(start+"\U0010FFFF")
	}
	if wide != start+"*" {
		condition += ` AND ` + column + ` LIKE ` + p.add(likeEscapes.Replace(wide)) + ` ESCAPE '!'`
	}
	return condition
}
