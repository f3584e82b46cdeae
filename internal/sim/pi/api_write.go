package pi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/go-faster/jx"
)

// sentValue is a value as a client wrote it.
type sentValue struct {
	at                ticks
	value             jx.Raw
	bad, questionable bool
}

type sentStream struct {
	webID  string
	values []sentValue
}

// writer applies the values of one request.
type writer struct {
	*call
	option   string
	buffered bool
	failed   bool
}

// newWriter reads the options and the whole body, so that a malformed request writes nothing.
func (c *call) newWriter(decode func(*jx.Decoder) error) (*writer, error) {
	w := &writer{
		call:     c,
		option:   c.choiceParam("updateOption", optionReplace, optionInsert, optionNoReplace, optionReplaceOnly, optionInsertNoCompression, optionRemove),
		buffered: c.choiceParam("bufferOption", "BufferIfPossible", "Buffer", "DoNotBuffer") != "DoNotBuffer",
	}
	d := jx.DecodeBytes(c.body)
	err := decode(d)
	if err == nil && d.Next() != jx.Invalid {
		err = errors.New("text follows the JSON value")
	}
	if err != nil {
		c.reject(badRequest("The request body is not valid: %v.", err))
	}
	return w, c.invalid
}

// decodeMembers visits the members that are not null. As in .NET, keys match in any case.
func decodeMembers(d *jx.Decoder, visit func(is func(string) bool) error) error {
	var key []byte
	is := func(name string) bool { return strings.EqualFold(string(key), name) }
	return d.ObjBytes(func(d *jx.Decoder, k []byte) error {
		if key = k; d.Next() == jx.Null {
			return d.Null()
		}
		return visit(is)
	})
}

func (c *call) decodeValue(d *jx.Decoder, into *[]sentValue) error {
	v := sentValue{at: ticksOf(c.now)}
	err := decodeMembers(d, func(is func(string) bool) (err error) {
		switch {
		case is("Timestamp"):
			var text string
			if text, err = d.Str(); err == nil {
				v.at, err = c.archive.parseTime(text, c.now)
			}
		case is("Value"):
			v.value, err = d.Raw()
		case is("Good"):
			v.bad, err = d.Bool()
			v.bad = !v.bad
		case is("Questionable"):
			v.questionable, err = d.Bool()
		default:
			err = d.Skip()
		}
		return err
	})
	*into = append(*into, v)
	return err
}

func (c *call) decodeValues(d *jx.Decoder, into *[]sentValue) error {
	return d.Arr(func(d *jx.Decoder) error { return c.decodeValue(d, into) })
}

func (w *writer) successStatus() int {
	if w.buffered {
		return http.StatusAccepted
	}
	return http.StatusNoContent
}

func (c *call) writeStreamValue(p *point) error {
	var values []sentValue
	w, err := c.newWriter(func(d *jx.Decoder) error { return c.decodeValue(d, &values) })
	if err != nil {
		return err
	}
	if err := w.write(p, values[0]); err != nil {
		return err
	}
	return c.done(w.successStatus(), c.link("streams", c.pointID(p, c.form), "value"))
}

func (c *call) writeStreamRecorded(p *point) error {
	var values []sentValue
	w, err := c.newWriter(func(d *jx.Decoder) error { return c.decodeValues(d, &values) })
	if err != nil {
		return err
	}
	return w.finish(w.writeAll(p, values), false)
}

func (c *call) writeSetValue() error {
	return c.writeSet("Value", c.decodeValue, func(substatuses []any) []any { return substatuses })
}

func (c *call) writeSetRecorded() error {
	return c.writeSet("Items", c.decodeValues, func(substatuses []any) []any { return []any{object{{"Items", substatuses}}} })
}

// writeSet writes the values that each stream has under key. wrap turns a stream's substatuses into its part of the reply.
func (c *call) writeSet(key string, decode func(*jx.Decoder, *[]sentValue) error, wrap func([]any) []any) error {
	var streams []sentStream
	w, err := c.newWriter(func(d *jx.Decoder) error {
		return d.Arr(func(d *jx.Decoder) error {
			s, err := decodeStream(d, key, decode)
			streams = append(streams, s)
			return err
		})
	})
	if err != nil {
		return err
	}
	points := make([]*point, len(streams))
	for i, s := range streams {
		if points[i], err = c.archive.resolvePoint(s.webID); failsSet(err, c.quirks.has(badIDFailsSet)) {
			return err
		}
	}
	var list []any
	for i, s := range streams {
		list = append(list, wrap(w.writeAll(points[i], s.values))...)
	}
	return w.finish(list, c.quirks.has(setWriteGives200))
}

func decodeStream(d *jx.Decoder, key string, decode func(*jx.Decoder, *[]sentValue) error) (s sentStream, err error) {
	found := false
	err = decodeMembers(d, func(is func(string) bool) (err error) {
		switch {
		case is("WebId"):
			s.webID, err = d.Str()
		case is(key):
			found, err = true, decode(d, &s.values)
		default:
			err = d.Skip()
		}
		return err
	})
	if err == nil && !found {
		err = errors.New("a stream has no " + key)
	}
	return s, err
}

func (w *writer) finish(substatuses []any, listSuccess bool) error {
	switch {
	case w.failed:
		w.send(http.StatusMultiStatus, items(substatuses), nil)
	case listSuccess:
		w.send(http.StatusOK, items(substatuses), nil)
	default:
		w.status = w.successStatus()
	}
	return nil
}

// writeAll returns a substatus for each value.
func (w *writer) writeAll(p *point, values []sentValue) []any {
	var success any = object{{"Substatus", w.successStatus()}}
	substatuses := make([]any, 0, len(values))
	for _, v := range values {
		if err := w.write(p, v); err != nil {
			w.failed = true
			substatuses = append(substatuses, object{{"Substatus", statusOf(err)}, {"Message", err.Error()}})
		} else if !w.quirks.has(failuresOnly207) {
			substatuses = append(substatuses, success)
		}
	}
	return substatuses
}

// write gives 400 for a value that the point's type cannot hold, and 409 for one that the archive refuses.
func (w *writer) write(p *point, v sentValue) error {
	if p == nil {
		return notFound("PI Point not found.")
	}
	e, err := w.convert(p, v.value)
	if err != nil {
		if w.option != optionRemove || (v.value != nil && v.value.Type() == jx.Object) {
			return err
		}
		e = noValue
	}
	e.at, e.questionable, e.bad = v.at, v.questionable, v.bad && w.quirks.has(badFlagKept)
	if err := w.archive.write(p, p.scaled(e), w.option); err != nil && (!w.buffered || !w.quirks.has(bufferSwallowsErrors)) {
		return failure(http.StatusConflict, "%v", err)
	}
	return nil
}

func (w *writer) convert(p *point, value jx.Raw) (e event, err error) {
	switch d := jx.DecodeBytes(value); d.Next() {
	case jx.Number:
		var n float64
		if n, err = parseNumber(strings.TrimSpace(string(value))); err != nil {
			return e, badRequest("The number %s is out of range.", value)
		}
		e, err = w.archive.fromNumber(p, n)
	case jx.String:
		var text string
		if text, err = d.Str(); err != nil {
			return e, err
		}
		if p.pointType == typeString && w.quirks.has(longTextCut) {
			runes := []rune(text)
			text = string(runes[:min(len(runes), maxTextLength)])
		}
		if e, err = w.archive.fromText(p, text); e.kind == kindSystem && w.quirks.has(systemStatesRejected) {
			return e, badRequest("The system state '%s' cannot be written.", text)
		}
	case jx.Object:
		return w.convertStateObject(p, value)
	default:
		return e, badRequest("The Value must be a number or text, not %s.", cmp.Or(string(value), "null"))
	}
	if !e.finite() && w.quirks.has(nonFiniteRejected) {
		return e, badRequest("The Value must be finite.")
	}
	return e, err
}

func (w *writer) convertStateObject(p *point, value jx.Raw) (event, error) {
	var state struct {
		Value    *int
		IsSystem bool
	}
	// Remove takes back what a read returned, as clients that delete events rely on.
	if (w.quirks.has(stateObjectsAccepted) || w.option == optionRemove) && json.Unmarshal(value, &state) == nil && state.Value != nil {
		if state.IsSystem && w.archive.system.has(*state.Value) {
			return systemEvent(0, *state.Value), nil
		}
		if !state.IsSystem && p.pointType == typeDigital {
			return w.archive.fromNumber(p, float64(*state.Value))
		}
	}
	return event{}, badRequest("The Value %s cannot be written: send a state's number or name.", value)
}
