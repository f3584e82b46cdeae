package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// eventDecoder reads the events of a reply.
type eventDecoder struct {
	reply  transport.Reply
	buffer *series.Column
	// names holds one copy of each state name.
	names map[string]string
}

// decodeStreamSet returns the streams of a reply by pointKey.
func decodeStreamSet(reply transport.Reply, asked int, buffer *series.Column) (map[string]connector.Page, error) {
	e := eventDecoder{reply: reply, buffer: buffer, names: map[string]string{}}
	var streams map[string]connector.Page
	err := e.streams(func(d *jx.Decoder) error {
		streams = make(map[string]connector.Page, asked)
		return d.Arr(func(d *jx.Decoder) error {
			webID, page, err := e.stream(d)
			streams[pointKey(webID)] = page
			return err
		})
	})
	if err == nil && streams == nil {
		err = errNoItems
	}
	if err != nil {
		return nil, err
	}
	return streams, nil
}

// streams hands the reply's list of streams, if it has one, to items.
func (e *eventDecoder) streams(items func(*jx.Decoder) error) error {
	var late *webException
	var failed error
	body := jx.DecodeBytes(e.reply.Body)
	err := body.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "Items" && d.Next() != jx.Null:
			return items(d)
		case string(key) == "WebException":
			return unmarshal(d, &late)
		case string(key) == "Errors":
			return e.failure(d, &failed)
		default:
			return d.Skip()
		}
	})
	switch {
	case late != nil:
		return late.err(e.reply)
	case err != nil:
		return fmt.Errorf("%w: %s", errMalformed, e.reply.Excerpt(err.Error()))
	case !errors.Is(body.Skip(), io.EOF):
		return fmt.Errorf("%w: something follows its end", errMalformed)
	}
	return failed
}

func unmarshal(d *jx.Decoder, out any) error {
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, out)
}

// stream reads one stream. If any of its events failed, its page holds none.
func (e *eventDecoder) stream(d *jx.Decoder) (webID string, page connector.Page, err error) {
	start, listed := e.buffer.Len(), false
	err = d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "WebId":
			webID, err = d.Str()
		case "Items":
			if listed = d.Next() == jx.Array; !listed {
				return d.Skip()
			}
			err = d.Arr(func(d *jx.Decoder) error {
				var v series.Value
				err := e.event(d, &v, &page.Err)
				if err == nil && page.Err == nil {
					e.buffer.Push(&v)
				}
				return err
			})
		case "Errors", "Exception", "WebException":
			err = e.failure(d, &page.Err)
		default:
			err = d.Skip()
		}
		return err
	})
	if page.Err == nil && !listed {
		page.Err = fmt.Errorf("%w: a stream has no Items", errMalformed)
	}
	if page.Err == nil {
		page.Events = e.buffer.Slice(start, e.buffer.Len())
	}
	return webID, page, err
}

// failure records a field that reports errors, in whichever shape, unless it is empty.
func (e *eventDecoder) failure(d *jx.Decoder, failed *error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	var report any
	if err := unmarshal(d, &report); err != nil {
		return err
	}
	if list, isList := report.([]any); *failed == nil && (!isList || len(list) > 0) {
		*failed = errors.New("the server could not read it: " + e.reply.Excerpt(strings.Join(messages(report), " ")))
	}
	return nil
}

func messages(report any) (texts []string) {
	switch r := report.(type) {
	case string:
		return []string{r}
	case []any:
		for _, item := range r {
			texts = append(texts, messages(item)...)
		}
	case map[string]any:
		return append(messages(r["Errors"]), messages(r["Message"])...)
	}
	return texts
}

// event fills in a zero v.
func (e *eventDecoder) event(d *jx.Decoder, v *series.Value, failed *error) error {
	v.Time, v.Kind = series.MinTime, series.Empty
	valued := false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "Timestamp":
			return timestamp(d, v)
		case "Value":
			valued = true
			return e.content(d, v)
		case "Good":
			return qualityFlag(d, v, false, series.Bad)
		case "Questionable":
			return qualityFlag(d, v, true, series.Questionable)
		case "Substituted":
			return qualityFlag(d, v, true, series.Substituted)
		case "Errors", "WebException":
			return e.failure(d, failed)
		default:
			return d.Skip()
		}
	})
	if err == nil && *failed == nil && (v.Time == series.MinTime || !valued) {
		*failed = fmt.Errorf("%w: an event lacks its time or value", errMalformed)
	}
	if v.Kind == series.SystemState || v.Kind == series.Empty {
		v.Quality |= series.Bad
	}
	return err
}

func timestamp(d *jx.Decoder, v *series.Value) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	text, err := d.StrBytes()
	if err != nil {
		return err
	}
	var t time.Time
	err = t.UnmarshalText(text)
	v.Time = series.TimeOf(t)
	return err
}

func qualityFlag(d *jx.Decoder, v *series.Value, when bool, quality series.Quality) error {
	set, err := d.Bool()
	if set == when {
		v.Quality |= quality
	}
	return err
}

// content goes by each value's own JSON type, since any point can hold a state.
func (e *eventDecoder) content(d *jx.Decoder, v *series.Value) (err error) {
	var raw []byte
	switch d.Next() {
	case jx.Number:
		if raw, err = d.Raw(); err == nil {
			v.Kind = series.Number
			v.Number, err = strconv.ParseFloat(string(raw), 64)
		}
	case jx.String:
		raw, err = d.StrBytes()
		v.Kind, v.Text = series.Text, validText(raw)
	case jx.Bool:
		var set bool
		if set, err = d.Bool(); set {
			v.Number = 1
		}
		v.Kind = series.Number
	case jx.Array:
		raw, err = d.Raw()
		v.Kind, v.Text = series.Text, validText(raw)
	case jx.Object:
		err = e.state(d, v)
	default:
		err = d.Skip()
	}
	return err
}

func validText(raw []byte) string { return strings.ToValidUTF8(string(raw), "\uFFFD") }

// state reads a digital or system state. Any other object is a bad value with no content.
func (e *eventDecoder) state(d *jx.Decoder, v *series.Value) error {
	var name string
	var code int
	var coded, system bool
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch {
		case string(key) == "Name" && d.Next() == jx.String:
			var raw []byte
			raw, err = d.StrBytes()
			if name = e.names[string(raw)]; name == "" {
				name = validText(raw)
				e.names[name] = name
			}
		case string(key) == "Value" && d.Next() == jx.Number:
			code, err = d.Int()
			coded = true
		case string(key) == "IsSystem":
			system, err = d.Bool()
		default:
			err = d.Skip()
		}
		return err
	})
	if system {
		v.Kind, v.Text, v.Number = series.SystemState, name, float64(code)
	} else if coded {
		v.Kind, v.Text, v.Number = series.State, name, float64(code)
	}
	return err
}

var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

// restoreNonFinite turns back the numbers that JSON can carry only as text.
func restoreNonFinite(t series.Type, events *series.Column) {
	if t.Textual() || !events.HasText() {
		return
	}
	for i := range events.Len() {
		if v := events.At(i); v.Kind == series.Text {
			if n, ok := nonFinite[v.Text]; ok {
				events.Set(i, series.Value{Time: v.Time, Number: n, Quality: v.Quality})
			}
		}
	}
}
