package views

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// filter is an api.RowFilter, parsed.
type filter struct {
	field    int
	kind     connector.FieldType
	operator string
	value    connector.Cell
}

func (l *Layout) addFilter(spec api.RowFilter, at api.Path, p *api.Problems) {
	f := filter{field: l.place(spec.Column), operator: spec.Operator}
	if f.field < 0 || l.Fields[f.field].Type == connector.TimeField {
		p.Add(at.At("column"), "the view has no column of numbers, text or booleans named %q. Its columns are: %s", spec.Column, strings.Join(l.names(), ", "))
		return
	}
	f.kind = l.Fields[f.field].Type
	number, notNumber := strconv.ParseFloat(strings.TrimSpace(spec.Value), 64)
	truth, notTruth := strconv.ParseBool(spec.Value)
	switch ordered := f.kind == connector.NumberField || f.kind == connector.IntegerField; {
	case ordered && (notNumber != nil || math.IsNaN(number)):
		p.Add(at.At("value"), "the column %q holds numbers, and %q is not one; write it with a decimal point, such as 2.5", spec.Column, spec.Value)
	case ordered:
		f.value = connector.NumberCell(number)
	case f.operator != "=" && f.operator != "!=":
		p.Add(at.At("operator"), `the column %q does not hold numbers; use "=" or "!="`, spec.Column)
	case f.kind == connector.TextField:
		f.value = connector.TextCell(spec.Value)
	case notTruth != nil:
		p.Add(at.At("value"), "the column %q holds booleans; use true or false", spec.Column)
	default:
		f.value = connector.BooleanCell(truth)
	}
	l.filters = append(l.filters, f)
}

func (f filter) passes(cell connector.Cell) bool {
	order := 1
	switch {
	case cell.Null():
		return false
	case f.kind == connector.NumberField:
		order = cmp.Compare(cell.Number(), f.value.Number())
	case f.kind == connector.IntegerField:
		order = cmp.Compare(float64(cell.Integer()), f.value.Number())
	case cell == f.value || (f.kind == connector.TextField && strings.EqualFold(cell.Text(), f.value.Text())):
		order = 0
	}
	if f.operator == "!=" {
		return order != 0
	}
	return strings.Contains(f.operator, [...]string{"<", "=", ">"}[order+1])
}
