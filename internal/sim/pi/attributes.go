package pi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// attribute is one entry of a point's attribute table. Its value is a string,
// an int, a float64, a bool or ticks.
type attribute struct {
	name string
	get  func(*point) any
	// set takes a value of the type that get returns. It is nil if only the server sets the attribute.
	set         func(*point, any)
	classicOnly bool
}

// field is an attribute that the simulator acts on.
func field[T any](name string, at func(*point) *T) attribute {
	return attribute{name: name, get: func(p *point) any { return *at(p) }, set: func(p *point, v any) { *at(p) = v.(T) }}
}

// kept is an attribute that is only remembered.
func kept(name string, initial any) attribute {
	return attribute{
		name: name,
		get: func(p *point) any {
			if v, ok := p.others[name]; ok {
				return v
			}
			return initial
		},
		set: func(p *point, v any) {
			others := map[string]any{}
			maps.Copy(others, p.others)
			others[name] = v
			p.others = others
		},
	}
}

func classic(name string, initial any) attribute {
	a := kept(name, initial)
	a.classicOnly = true
	return a
}

func readOnly(name string, get func(*point) any) attribute { return attribute{name: name, get: get} }

// percentOfSpan is another view of a deviation.
func percentOfSpan(deviation attribute) attribute {
	return attribute{
		name: deviation.name + "Percent",
		get: func(p *point) any {
			if p.span == 0 {
				return 0.0
			}
			return deviation.get(p).(float64) * 100 / p.span
		},
		set: func(p *point, v any) { deviation.set(p, v.(float64)*p.span/100) },
	}
}

const defaultSecurity = "piadmin: A(r,w) | piadmins: A(r,w) | PIWorld: A(r)"

var (
	compDev       = field("CompDev", func(p *point) *float64 { return &p.compDev })
	excDev        = kept("ExcDev", 0.1)
	exDesc        = kept("ExDesc", "")
	shutdown      = kept("Shutdown", true)
	typicalValue  = kept("TypicalValue", 50.0)
	instrumentTag = classic("InstrumentTag", "")

	attributes = []attribute{
		kept("Archiving", true),
		readOnly("ChangeDate", func(p *point) any { return p.changed }),
		readOnly("Changer", func(*point) any { return "piadmin" }),
		compDev,
		percentOfSpan(compDev),
		field("CompMax", func(p *point) *int { return &p.compMax }),
		field("CompMin", func(p *point) *int { return &p.compMin }),
		field("Compressing", func(p *point) *bool { return &p.compressing }),
		classic("Convers", 1.0), //nolint:misspell // PI's name for the conversion factor
		readOnly("CreationDate", func(p *point) any { return p.created }),
		readOnly("Creator", func(*point) any { return "piadmin" }),
		kept("DataSecurity", defaultSecurity),
		field("Descriptor", func(p *point) *string { return &p.descriptor }),
		readOnly("DigitalSet", func(p *point) any { return p.setName() }),
		field("DisplayDigits", func(p *point) *int { return &p.displayDigits }),
		field("EngUnits", func(p *point) *string { return &p.units }),
		excDev,
		percentOfSpan(excDev),
		kept("ExcMax", 600),
		kept("ExcMin", 0),
		exDesc,
		readOnly("Future", func(p *point) any { return p.future }),
		instrumentTag,
		classic("Location1", 0), classic("Location2", 0), classic("Location3", 0), classic("Location4", 0), classic("Location5", 0),
		readOnly("PointID", func(p *point) any { return int(p.id) }),
		field("PointSource", func(p *point) *string { return &p.source }),
		readOnly("PointType", func(p *point) any { return p.pointType }),
		readOnly("PtClassName", func(p *point) any { return p.class }),
		kept("PtSecurity", defaultSecurity),
		readOnly("RecNo", func(p *point) any { return int(p.id) }),
		kept("Scan", true),
		shutdown,
		kept("SourceTag", ""),
		field("Span", func(p *point) *float64 { return &p.span }),
		field("Step", func(p *point) *bool { return &p.step }),
		field("Tag", func(p *point) *string { return &p.name }),
		typicalValue,
		classic("UserInt1", 0), classic("UserInt2", 0), classic("UserReal1", 0.0), classic("UserReal2", 0.0),
		field("Zero", func(p *point) *float64 { return &p.zero }),
	}
)

func attributeNamed(name string) (attribute, bool) {
	i := slices.IndexFunc(attributes, func(a attribute) bool { return strings.EqualFold(a.name, name) })
	if i < 0 {
		return attribute{}, false
	}
	return attributes[i], true
}

func (a attribute) appliesTo(p *point) bool { return !a.classicOnly || p.class == classClassic }

// setJSON sets the attribute from a bare JSON value. Flags take 0 and 1 too.
func (a attribute) setJSON(p *point, raw []byte) error {
	if a.set == nil {
		return fmt.Errorf("attribute %q cannot be changed", a.name)
	}
	var sent any
	if err := json.Unmarshal(raw, &sent); err != nil {
		return fmt.Errorf("attribute %q needs a bare JSON value: %w", a.name, err)
	}
	number, isNumber := sent.(float64)
	var ok bool
	var wanted string
	switch a.get(p).(type) {
	case string:
		_, ok = sent.(string)
		wanted = "text in quotes"
	case float64:
		ok, wanted = isNumber, "a number"
	case int:
		sent, ok, wanted = int(number), isNumber && number == float64(int32(number)), "a whole number"
	case bool:
		if isNumber && (number == 0 || number == 1) {
			sent = number == 1
		}
		_, ok = sent.(bool)
		wanted = "0, 1, true or false"
	}
	if !ok {
		return fmt.Errorf("attribute %q takes %s, not %s", a.name, wanted, raw)
	}
	a.set(p, sent)
	return nil
}
