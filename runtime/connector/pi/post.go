package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	// largestBody leaves room for the value that crosses it under the server's default cap of 4 MiB.
	largestBody  = 4_000_000
	smallestBody = 16_000
	// usualEventBytes is about what a number with its time takes in a body.
	usualEventBytes = 56
	// leastShortSingle keeps out 7.038531e-26, the one single whose shortest digits become another when a server reads them as a double first.
	leastShortSingle = 1e-25
)

// The values of updateOption.
const (
	optionInsert      = "InsertNoCompression"
	optionReplace     = "Replace"
	optionReplaceOnly = "ReplaceOnly"
	optionRemove      = "Remove"
)

var errBodyLowered = errors.New("the server takes only smaller requests")

// manner is how values are sent.
type manner struct {
	option   string
	buffered bool
	// trial says that the values are all of one form, which the server may not take.
	trial bool
}

// path never leaves buffering to the server, which would silently miss a collective's members where it has no buffer.
func (r manner) path() string {
	buffer := "DoNotBuffer"
	if r.buffered {
		buffer = "Buffer"
	}
	return "streamsets/recorded?updateOption=" + r.option + "&bufferOption=" + buffer
}

// A posting is events to be sent for one delivery.
type posting struct {
	*delivery
	events []series.Value
}

// unusual reports whether any event is of a shape that not every server takes.
func (p posting) unusual() bool {
	for i := range p.events {
		if shapeOf(&p.events[i]) != ordinary {
			return true
		}
	}
	return false
}

// postByForm gives each form that is not yet proven a request of its own, as a server may reject a whole request for it.
func (d *Destination) postByForm(ctx context.Context, r manner, postings []posting) error {
	trials := map[form][]posting{}
	for i, p := range postings {
		if !p.unusual() {
			continue
		}
		unproven := map[form][]series.Value{}
		postings[i].events = slices.DeleteFunc(slices.Clone(p.events), func(event series.Value) bool {
			f := p.formOf(event)
			if d.lessons.proven(f) {
				return false
			}
			unproven[f] = append(unproven[f], event)
			return true
		})
		for f, events := range unproven {
			trials[f], p.doubted = append(trials[f], posting{p.delivery, events}), true
		}
	}
	if err := d.post(ctx, r, postings); err != nil {
		return err
	}
	r.trial = true
	for _, postings := range trials {
		if err := d.post(ctx, r, postings); err != nil {
			return err
		}
	}
	return nil
}

// post sends the events in as few requests as the server's caps allow, and notes the answers in their deliveries.
func (d *Destination) post(ctx context.Context, r manner, postings []posting) error {
	var body jx.Writer
	var streams []posting
	mostBytes, mostValues, values := int(d.bodyBytes.Load()), d.source.allowance.values(), 0
	flush := func() error {
		if streams == nil {
			return nil
		}
		body.Buf[0] = '['
		err := d.send(ctx, r, append(body.Buf, ']'), streams)
		// The transport may still be reading a body that the server answered early.
		body, streams, values = jx.Writer{}, nil, 0
		return err
	}
	for _, p := range postings {
		for rest := p.events; len(rest) > 0 && p.going(); {
			body.Buf = slices.Grow(body.Buf, max(0, min(len(rest)*usualEventBytes, mostBytes-len(body.Buf))))
			body.RawStr(`,{"WebId":"` + pointWebID(series.TagID(p.target.ID)) + `","Items":[`)
			n := 0
			for ; n < len(rest) && (n == 0 || (len(body.Buf) < mostBytes && values < mostValues)); n, values = n+1, values+1 {
				if n > 0 {
					body.Comma()
				}
				p.encode(&body, &rest[n], r.option)
			}
			body.RawStr("]}")
			streams, rest = append(streams, posting{p.delivery, rest[:n]}), rest[n:]
			if len(body.Buf) >= mostBytes || values >= mostValues {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

func (v *delivery) encode(w *jx.Writer, event *series.Value, option string) {
	w.RawStr(`{"Timestamp":"`)
	// This is timeLayout, which the library takes three times as long to follow.
	w.Buf = series.Grid{Step: tick}.Snap(event.Time).Std().AppendFormat(w.Buf, time.RFC3339Nano)
	w.RawStr(`","Value":`)
	f := form{series.Type(v.target.Type), shapeOf(event)}
	if f.shape != ordinary {
		f = v.formOf(*event)
	}
	switch {
	case f.shape == shadowedState || (f.shape == systemState && (f.pointType == series.String || option == optionRemove)):
		// Its name alone would be taken for good text, or for the point's own state.
		w.RawStr(`{"IsSystem":true,"Value":` + decimal(event.Number) + `,"Name":`)
		w.Str(event.Text)
		w.ObjEnd()
	case f.shape == systemState || event.Kind == series.Text:
		w.Str(event.Text)
	case math.IsNaN(event.Number):
		w.Str("NaN")
	case math.IsInf(event.Number, 1):
		w.Str("Infinity")
	case math.IsInf(event.Number, -1):
		w.Str("-Infinity")
	case f.pointType == series.Int32:
		w.Int64(int64(event.Number))
	case f.pointType == series.Float32 && option != optionRemove && math.Abs(event.Number) > leastShortSingle:
		// Half as many digits give the point the same value.
		w.Buf = strconv.AppendFloat(w.Buf, event.Number, 'g', -1, 32)
	default:
		w.Buf = strconv.AppendFloat(w.Buf, event.Number, 'g', -1, 64)
	}
	if event.Quality&series.Questionable != 0 {
		w.RawStr(`,"Questionable":true`)
	}
	w.ObjEnd()
}

// send returns an error only if that concerns the whole endpoint.
func (d *Destination) send(ctx context.Context, r manner, body []byte, streams []posting) error {
	request := d.source.request(http.MethodPost, r.path())
	request.Header.Set("Content-Type", "application/json")
	request.Body, request.Once = body, true
	err := d.source.http.Do(ctx, request, func(reply transport.Reply) error { return noteReply(reply, streams) })
	switch status := transport.StatusOf(err); {
	case err == nil:
		return nil
	case status == http.StatusRequestEntityTooLarge && len(body) > 2*smallestBody:
		d.bodyBytes.Store(min(d.bodyBytes.Load(), int64(len(body)/2)))
		err = errBodyLowered
	case status == http.StatusBadRequest && r.trial:
		for _, s := range streams {
			s.refusals = append(s.refusals, slices.Repeat([]error{err}, len(s.events))...)
		}
		return nil
	case !particular(err):
		return fmt.Errorf("write values: %w", err)
	}
	for _, s := range streams {
		s.rejection = err
	}
	return nil
}

type substatus struct {
	Substatus int
	Message   string
}

// noteReply trusts a list of statuses only if it has one for each value that was sent.
func noteReply(reply transport.Reply, streams []posting) error {
	if !reply.OK() {
		return replyError(reply)
	}
	if reply.Status == http.StatusNoContent {
		return nil
	}
	var listed struct {
		Items        []list[substatus]
		WebException *webException
	}
	if json.Unmarshal(reply.Body, &listed) != nil || listed.WebException != nil {
		listed.Items = nil
	}
	for i, s := range streams {
		// Where streams are left out, any of the refusals may be this one's.
		parts := listed.Items
		if len(parts) == len(streams) {
			parts = parts[i : i+1]
		}
		s.doubted = s.doubted || len(listed.Items) != len(streams) || len(parts[0].Items) != len(s.events)
		s.accepted = s.accepted || reply.Status == http.StatusAccepted
		for _, part := range parts {
			for _, item := range part.Items {
				s.accepted = s.accepted || item.Substatus == http.StatusAccepted
				if status := reply.Part(item.Substatus, nil); !status.OK() {
					s.refusals, s.doubted = append(s.refusals, status.Err(item.Message)), true
				}
			}
		}
	}
	return nil
}
