package cds

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var flags = []struct {
	name    string
	quality series.Quality
}{{isBad, series.Bad}, {isQuestionable, series.Questionable}, {isSubstituted, series.Substituted}}

func (l layout) bits() int {
	if l.value == singleCode {
		return 32
	}
	return 64
}

// encode writes a fitted event. It leaves out flags that are false and states
// that are null, which are the defaults, but never the value.
func (l layout) encode(w *jx.Writer, v *series.Value) {
	w.RawStr(`{"` + timestamp + `":"`)
	w.Buf = v.Time.Std().AppendFormat(w.Buf, time.RFC3339Nano)
	w.RawStr(`","` + value + `":`)
	switch {
	case v.Kind == series.Text:
		w.Str(v.Text)
	case v.Kind == series.Empty:
		w.Null()
	case v.Kind == series.SystemState:
		w.RawStr(`null,"` + stateCode + `":`)
		w.Int64(int64(v.Number))
	case l.value == singleCode || l.value == doubleCode:
		w.Buf = strconv.AppendFloat(w.Buf, v.Number, 'g', -1, l.bits())
	default:
		w.Int64(int64(v.Number))
	}
	if v.Kind != series.Text && v.Text != "" {
		w.RawStr(`,"` + stateName + `":`)
		w.Str(v.Text)
	}
	for _, flag := range flags {
		if v.Quality&flag.quality != 0 && (l.own || flag.quality != series.Bad) {
			w.Comma()
			w.FieldStart(flag.name)
			w.True()
		}
	}
	w.ObjEnd()
}

// event is what a reply says of one event.
type event struct {
	series.Value
	timed, valued, nullValue bool
	code                     int
	name                     string
}

func (l layout) decode(d *jx.Decoder) (series.Value, error) {
	var e event
	if err := d.ObjBytes(func(d *jx.Decoder, key []byte) error { return e.field(d, propertyNamed(key), l) }); err != nil {
		return series.Value{}, err
	}
	if !e.timed {
		return series.Value{}, errors.New("an event has no time")
	}
	// If the header that asks for verbose replies is lost on the way, a zero may be left out.
	zero := !e.nullValue && l.numeric() && (e.Quality&series.Bad == 0 || e.name != "")
	switch v := &e.Value; {
	case e.code != 0:
		v.Kind, v.Number, v.Text, v.Quality = series.SystemState, math.Abs(float64(e.code)), e.name, v.Quality|series.Bad
	case !e.valued && !zero:
		v.Kind, v.Quality = series.Empty, v.Quality|series.Bad
	case v.Kind == series.Number && e.name != "":
		v.Kind, v.Text = series.State, e.name
	}
	return e.Value, nil
}

func (e *event) field(d *jx.Decoder, key string, l layout) (err error) {
	if d.Next() == jx.Null {
		e.nullValue = e.nullValue || key == value
		return d.Null()
	}
	switch key {
	case timestamp:
		var t time.Time
		t, err = decodeTime(d)
		e.Time, e.timed = series.TimeOf(t), true
		return err
	case value:
		e.valued = true
		return e.content(d, l)
	case stateCode:
		e.code, err = d.Int()
		return err
	case stateName:
		e.name, err = decodeText(d)
		return err
	}
	for _, flag := range flags {
		if key == flag.name {
			set, err := d.Bool()
			if set {
				e.Quality |= flag.quality
			}
			return err
		}
	}
	return d.Skip()
}

func (e *event) content(d *jx.Decoder, l layout) (err error) {
	var text []byte
	switch {
	case l.value == stringCode:
		e.Kind = series.Text
		e.Text, err = decodeText(d)
		return err
	case l.value == timeCode:
		t, err := decodeTime(d)
		e.Kind, e.Text = series.Text, timeText(t)
		return err
	case d.Next() == jx.String: // "NaN" and the infinities
		text, err = d.StrBytes()
	default:
		text, err = d.Num()
	}
	if err == nil {
		e.Number, err = strconv.ParseFloat(string(text), l.bits())
	}
	return err
}

// decodeText checks what jx does not.
func decodeText(d *jx.Decoder) (string, error) {
	text, err := d.Str()
	return strings.ToValidUTF8(text, "\uFFFD"), err
}

func decodeTime(d *jx.Decoder) (t time.Time, err error) {
	text, err := d.StrBytes()
	if err == nil {
		err = t.UnmarshalText(text)
	}
	return t, err
}
