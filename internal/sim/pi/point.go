package pi

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	typeFloat16   = "Float16"
	typeFloat32   = "Float32"
	typeFloat64   = "Float64"
	typeInt16     = "Int16"
	typeInt32     = "Int32"
	typeDigital   = "Digital"
	typeString    = "String"
	typeTimestamp = "Timestamp"
	typeBlob      = "Blob"

	classBase    = "base"
	classClassic = "classic"

	bannedInNames = "*?;{}[]|\\`'\""

	// longAgo is the creation date of loaded and generated points: before their
	// values, and the same each time the simulator starts.
	longAgo = day
)

var pointTypes = []string{typeFloat16, typeFloat32, typeFloat64, typeInt16, typeInt32, typeDigital, typeString, typeTimestamp, typeBlob}

type point struct {
	id int32
	// seed is the number of a generated point, and 0 for any other.
	seed int32

	name, descriptor, units   string
	class, pointType, source  string
	set                       *stateSet
	zero, span                float64
	displayDigits             int
	step, future, compressing bool
	compDev                   float64
	compMin, compMax          int
	created, changed          ticks
	// others holds the attributes that have been set but have no effect here.
	// It is replaced, never changed, so that a copy of a point can be edited safely.
	others map[string]any

	history history
}

func defaultPoint() point {
	return point{
		class: classBase, pointType: typeFloat32, source: "Lab", span: 100, displayDigits: -5,
		compressing: true, compDev: 0.2, compMax: 28_800, created: longAgo, changed: longAgo,
	}
}

func (p *point) setName() string {
	if p.set == nil {
		return ""
	}
	return p.set.name
}

// useSet gives p a digital set, and the Zero, Span and Step that PI derives from one.
func (p *point) useSet(set *stateSet) {
	if set != nil && set != p.set {
		p.zero, p.span, p.step = float64(set.number), float64(max(len(set.states)-1, 0)), true
	}
	p.set = set
}

// normalize checks p, and gives its type and class their usual spelling.
func (p *point) normalize() (err error) {
	if err := checkName(p.name); err != nil {
		return err
	}
	if p.pointType, err = choose("PointType", p.pointType, pointTypes...); err != nil {
		return err
	}
	if p.class, err = choose("PointClass", p.class, classBase, classClassic, "Alarm", "SQC_Alarm", "Totalizer"); err != nil {
		return err
	}
	switch digital := p.pointType == typeDigital; {
	case digital && p.set == nil:
		return errors.New("a Digital point needs a DigitalSetName")
	case !digital && p.set != nil:
		return fmt.Errorf("a %s point cannot have a DigitalSetName", p.pointType)
	case !digital && p.span <= 0:
		return fmt.Errorf("the Span must be above 0, not %v", p.span)
	case p.displayDigits < -20 || p.displayDigits > 10:
		return fmt.Errorf("DisplayDigits must be from -20 to 10, not %d", p.displayDigits)
	case p.compDev < 0 || p.compMin < 0 || p.compMax < 0:
		return errors.New("compdev, compmin and compmax cannot be negative")
	}
	return nil
}

func checkName(name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	switch {
	case name == "":
		return errors.New("the Name is missing")
	case !unicode.IsLetter(first) && !unicode.IsDigit(first) && first != '_' && first != '%':
		return fmt.Errorf("the name %q must start with a letter, a digit, _ or %%", name)
	case strings.ContainsAny(name, bannedInNames) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q cannot hold control characters or any of %s", name, bannedInNames)
	}
	return nil
}

// choose returns the option that text names, in any case.
func choose(what, text string, options ...string) (string, error) {
	i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, text) })
	if i < 0 {
		return "", fmt.Errorf("%s %q is not valid: choose from %s", what, text, strings.Join(options, ", "))
	}
	return options[i], nil
}
