package pi

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// messageDecoder reads a channel's message. Channels share them, as each is idle nearly all the time.
type messageDecoder struct {
	eventDecoder
	changes []change
}

// change is an event of the point at a place in the subscription.
type change struct {
	place int
	series.Value
}

var messageDecoders = sync.Pool{New: func() any {
	return &messageDecoder{eventDecoder: eventDecoder{buffer: new(series.Column), names: map[string]string{}}}
}}

// deliver passes on the events of a message. One without any, in whichever form, is a heartbeat.
func (s *subscription) deliver(message transport.Reply) error {
	if len(bytes.TrimSpace(message.Body)) == 0 {
		return nil
	}
	m := messageDecoders.Get().(*messageDecoder)
	defer messageDecoders.Put(m)
	m.reply, m.changes = message, m.changes[:0]
	err := m.streams(func(d *jx.Decoder) error {
		return d.Arr(func(d *jx.Decoder) error { return m.item(d, s.places) })
	})
	if err != nil {
		return err
	}
	// A point's events can come in any order, and in several items. Those that share a time keep theirs.
	slices.SortStableFunc(m.changes, func(a, b change) int { return cmp.Or(a.place-b.place, cmp.Compare(a.Time, b.Time)) })
	m.buffer.Reset()
	for i, c := range m.changes {
		if m.buffer.Append(c.Value); i+1 == len(m.changes) || m.changes[i+1].place != c.place {
			restoreNonFinite(s.points[c.place].Type, m.buffer)
			s.receive(c.place, *m.buffer)
			m.buffer.Reset()
		}
	}
	return nil
}

// item adds a stream's events to m.changes, leaving out the values that failed.
func (m *messageDecoder) item(d *jx.Decoder, places map[string]int) error {
	start, place, subscribed := len(m.changes), 0, false
	add := func(d *jx.Decoder) error {
		var failed error
		var v series.Value
		err := m.event(d, &v, &failed)
		if failed == nil {
			m.changes = append(m.changes, change{Value: v})
		}
		return err
	}
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "WebId" && d.Next() == jx.String:
			webID, err := d.StrBytes()
			place, subscribed = places[string(pointKey(webID))]
			return err
		case string(key) == "Items" && d.Next() == jx.Array:
			return d.Arr(add)
		case string(key) == "Value" && d.Next() == jx.Object:
			return add(d)
		default:
			return d.Skip()
		}
	})
	if !subscribed {
		m.changes = m.changes[:start]
	}
	for i := start; i < len(m.changes); i++ {
		m.changes[i].place = place
	}
	return err
}
