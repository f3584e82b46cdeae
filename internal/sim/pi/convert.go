package pi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxTextLength = 976
	// minInt32 is above the type's own minimum: the archive keeps the lowest numbers for states.
	minInt32 = -2147450880
)

// fromNumber returns a number as p holds it.
func (a *archive) fromNumber(p *point, n float64) (event, error) {
	whole := func(k kind, lowest, highest int) (event, error) {
		if n != math.Trunc(n) || n < float64(lowest) || n > float64(highest) {
			return event{}, fmt.Errorf("%s point %q holds whole numbers from %d to %d, not %v", p.pointType, p.name, lowest, highest, n)
		}
		return event{kind: k, number: float64(int(n))}, nil
	}
	switch p.pointType {
	case typeFloat64:
		return event{kind: kindFloat64, number: n}, nil
	case typeFloat16, typeFloat32:
		narrow := float64(float32(n))
		if math.IsInf(narrow, 0) && !math.IsInf(n, 0) {
			return event{}, fmt.Errorf("%v is too large for %s point %q", n, p.pointType, p.name)
		}
		return event{kind: kindFloat32, number: narrow}, nil
	case typeInt16:
		return whole(kindInteger, 0, math.MaxInt16)
	case typeInt32:
		return whole(kindInteger, minInt32, math.MaxInt32)
	case typeDigital:
		if len(p.set.states) == 0 {
			return event{}, fmt.Errorf("digital set %q has no states yet", p.set.name)
		}
		return whole(kindDigital, 0, len(p.set.states)-1)
	case typeString:
		return a.textEvent(strconv.FormatFloat(n, 'f', -1, 64)), nil
	default:
		return event{}, fmt.Errorf("%s point %q cannot hold the number %v", p.pointType, p.name, n)
	}
}

// fromText returns text as p holds it. Except on a String point, where all text
// is good text, it is tried as one of p's states, as a system state, and then as p's type.
func (a *archive) fromText(p *point, text string) (event, error) {
	if p.pointType == typeString {
		if n := utf8.RuneCountInString(text); n > maxTextLength {
			return event{}, fmt.Errorf("point %q holds at most %d characters, not %d", p.name, maxTextLength, n)
		}
		return a.textEvent(text), nil
	}
	if code, ok := p.set.code(text); ok {
		return event{kind: kindDigital, number: float64(code)}, nil
	}
	if code, ok := a.system.code(text); ok {
		return systemEvent(0, code), nil
	}
	switch p.pointType {
	case typeBlob:
		if blob, err := base64.StdEncoding.DecodeString(text); err != nil || len(blob) > maxTextLength {
			return event{}, fmt.Errorf("point %q holds at most %d bytes, written in base64", p.name, maxTextLength)
		}
		return a.textEvent(text), nil
	case typeTimestamp:
		t, err := a.parseTime(text, a.localNow())
		if err != nil || text == "" || t < 0 || t > endOfTime {
			return event{}, fmt.Errorf("point %q holds times from 1970 to January 2038, not %q", p.name, text)
		}
		return a.textEvent(a.onGrid(t).String()), nil
	}
	n, err := parseNumber(text)
	if err != nil {
		return event{}, fmt.Errorf("%q is neither a number nor a state that %s point %q can hold", text, p.pointType, p.name)
	}
	return a.fromNumber(p, n)
}

// parseNumber leaves out the forms that only Go reads as numbers.
func parseNumber(text string) (float64, error) {
	if strings.ContainsAny(text, "_xX") {
		return 0, errors.New("not a decimal number")
	}
	return strconv.ParseFloat(text, 64)
}

func (a *archive) textEvent(text string) event {
	i, ok := a.textIndex[text]
	if !ok {
		i = len(a.texts)
		a.texts = append(a.texts, strings.Clone(text))
		a.textIndex[a.texts[i]] = i
	}
	return event{kind: kindText, number: float64(i)}
}

// scaled applies a Float16 point's scaling to an event on its way in.
func (p *point) scaled(e event) event {
	if p.pointType != typeFloat16 || e.kind != kindFloat32 {
		return e
	}
	switch share := (e.number - p.zero) / p.span; {
	case share < 0:
		e.kind, e.number = kindSystem, stateUnderRange
	case share > 1:
		e.kind, e.number = kindSystem, stateOverRange
	default:
		e.number = float64(float32(p.zero + p.span*math.Round(share*math.MaxInt16)/math.MaxInt16))
	}
	return e
}
