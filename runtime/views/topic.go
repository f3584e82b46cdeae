package views

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// messagesPerSend bounds memory, as a message is ten times the size of its row.
	messagesPerSend = 5000
	// idBytes is how much of a hash makes an id.
	idBytes = 16
)

type topic struct {
	connector.Publisher
	name, view string
	// viewID keeps apart the messages of views that share the topic, and outlives a rename.
	viewID int64
}

func (t topic) write(ctx context.Context, sheets []*sheet) error {
	c := spareComposers.Get().(*composer)
	defer spareComposers.Put(c)
	c.reset()
	send := func() error {
		defer c.reset()
		return t.Send(ctx, t.name, c.messages)
	}
	for _, s := range sheets {
		c.start(t, s)
		times := s.rows.Times
		for _, lost := range s.gone {
			first, _ := slices.BinarySearch(times, lost.At)
			end, _ := slices.BinarySearch(times, lost.At+1)
			for seq := end - first; seq < lost.Rows; seq++ {
				c.addRemoval(lost.At, seq)
			}
		}
		for i, seq := 0, 0; i < len(times); i++ {
			seq = s.rows.Seq(i, seq)
			if c.addRow(s, i, seq); len(c.messages) >= messagesPerSend {
				if err := send(); err != nil {
					return err
				}
			}
		}
	}
	if len(c.messages) == 0 {
		return nil
	}
	return send()
}

func (topic) show(context.Context, bool) (bool, error) { return false, nil }

func (topic) reader() connector.TableReader { return nil }

func (topic) close() error { return nil }

// composer words the messages of one sheet after another. What they share is worded once.
type composer struct {
	// The messages' values and ids lie in values.
	messages []connector.Message
	values   []byte

	key string
	// beforeTime and afterSeq are parts of each message, and origin and revision of what its id is a hash of.
	beforeTime, afterSeq, origin, revision string
	// A row is its names, which the id leaves out since they may change before it is repeated, and then its content.
	names, content connector.Stencil
	hashed         []byte
}

var spareComposers = sync.Pool{New: func() any { return new(composer) }}

func (c *composer) reset() { c.messages, c.values = c.messages[:0], c.values[:0] }

func (c *composer) start(t topic, s *sheet) {
	revision := int64(0)
	if s.correction {
		revision = s.match.Revision
	}
	c.key, c.origin, c.revision = s.match.ID, fmt.Sprintf("%d %s ", t.viewID, s.match.ID), fmt.Sprintf(" %d ", revision)
	c.beforeTime = fmt.Sprintf(`","view":%s,"match_id":%s,"time":"`, connector.AppendJSON(nil, t.view), connector.AppendJSON(nil, s.match.ID))
	c.afterSeq = fmt.Sprintf(`,"correction":%t,"row":`, s.correction)
}

// cut makes the stencils for the fields that a row at some time has.
func (c *composer) cut(s *sheet, at series.Time) {
	c.names.Reset()
	c.content.Reset()
	c.names.Text("{")
	part, separator := &c.names, ""
	for i, f := range s.layout.Fields {
		if i == s.layout.describing {
			part = &c.content
		}
		if !s.untold(i, at) {
			part.Text(separator + string(connector.AppendJSON(nil, f.Name)) + ":")
			part.Column(s.rows.Columns[i], func(out []byte, cell connector.Cell) []byte { return appendMember(out, f.Type, cell) })
			separator = ","
		}
	}
	c.content.Text("}")
}

func (c *composer) addRow(s *sheet, i, seq int) {
	at := s.rows.Times[i]
	if i == 0 || s.kept.before != nil {
		c.cut(s, at)
	}
	content := c.identify(at, seq)
	c.hashed = c.content.Append(c.hashed, i)
	start := c.open(at, seq)
	c.values = append(c.names.Append(c.values, i), c.hashed[content:]...)
	c.finish(start)
}

func (c *composer) addRemoval(at series.Time, seq int) {
	c.identify(at, seq)
	c.hashed = append(c.hashed, "null"...)
	start := c.open(at, seq)
	c.values = append(c.values, "null"...)
	c.finish(start)
}

// identify starts what is hashed, and returns its length so far.
func (c *composer) identify(at series.Time, seq int) int {
	out := strconv.AppendInt(append(c.hashed[:0], c.origin...), int64(at), 10)
	c.hashed = append(strconv.AppendInt(append(out, ' '), int64(seq), 10), c.revision...)
	return len(c.hashed)
}

const beforeID = `{"id":"`

// open writes a message up to its row, and returns where it starts.
func (c *composer) open(at series.Time, seq int) (start int) {
	sum := sha256.Sum256(c.hashed)
	out := hex.AppendEncode(append(c.values, beforeID...), sum[:idBytes])
	out = at.Std().AppendFormat(append(out, c.beforeTime...), time.RFC3339Nano)
	start, c.values = len(c.values), append(strconv.AppendInt(append(out, `","seq":`...), int64(seq), 10), c.afterSeq...)
	return start
}

func (c *composer) finish(start int) {
	c.values = append(c.values, '}')
	id := c.values[start+len(beforeID):][:hex.EncodedLen(idBytes)]
	c.messages = append(c.messages, connector.Message{Key: c.key, ID: id, Value: c.values[start:]})
}

func appendMember(out []byte, t connector.FieldType, c connector.Cell) []byte {
	switch c = connector.FitCell(t, c); {
	case c.Null():
		return append(out, "null"...)
	case t == connector.TextField:
		return connector.AppendJSON(out, c.Text())
	case t == connector.TimeField:
		return append(appendCell(append(out, '"'), t, c), '"')
	default:
		return appendCell(out, t, c)
	}
}

func cellText(t connector.FieldType, c connector.Cell) string { return string(appendCell(nil, t, c)) }

func appendCell(out []byte, t connector.FieldType, c connector.Cell) []byte {
	switch {
	case c.Null():
		return out
	case t == connector.NumberField:
		return strconv.AppendFloat(out, c.Number(), 'g', -1, 64)
	case t == connector.IntegerField:
		return strconv.AppendInt(out, c.Integer(), 10)
	case t == connector.BooleanField:
		return strconv.AppendBool(out, c.Boolean())
	case t == connector.TimeField:
		return c.Time().Std().AppendFormat(out, time.RFC3339Nano)
	default:
		return append(out, c.Text()...)
	}
}
