package views

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// messagesPerSend bounds memory, as a message is ten times the size of its row.
const messagesPerSend = 10_000

type topic struct {
	connector.Publisher
	name, view string
	// viewID keeps apart the messages of views that share the topic, and outlives a rename.
	viewID int64
}

func (t topic) write(ctx context.Context, sheets []*sheet) error {
	var messages []connector.Message
	for _, s := range sheets {
		times := s.rows.Times
		for _, lost := range s.gone {
			first, _ := slices.BinarySearch(times, lost.At)
			end, _ := slices.BinarySearch(times, lost.At+1)
			for seq := end - first; seq < lost.Rows; seq++ {
				messages = append(messages, t.message(s, lost.At, seq, nil))
			}
		}
		var cells []connector.Cell
		for i, seq := 0, 0; i < len(times); i, seq = i+1, seq+1 {
			if i > 0 && times[i] != times[i-1] {
				seq = 0
			}
			cells = s.rows.Row(i, cells[:0])
			if messages = append(messages, t.message(s, times[i], seq, cells)); len(messages) >= messagesPerSend {
				if err := t.Send(ctx, t.name, messages); err != nil {
					return err
				}
				messages = messages[:0]
			}
		}
	}
	if len(messages) == 0 {
		return nil
	}
	return t.Send(ctx, t.name, messages)
}

// message returns a row's, or with no cells, that of its removal. Its id leaves the names out, which may change before it is repeated.
func (t topic) message(s *sheet, at series.Time, seq int, cells []connector.Cell) connector.Message {
	var row jx.Encoder
	content := 0
	if cells == nil {
		row.Null()
	} else {
		row.ObjStart()
		for i, f := range s.layout.Fields {
			if i == s.layout.describing {
				content = len(row.Bytes())
			}
			if !s.untold(i, at) {
				row.FieldStart(f.Name)
				encodeCell(&row, f.Type, connector.FitCell(f.Type, cells[i]))
			}
		}
		row.ObjEnd()
	}
	revision := int64(0)
	if s.correction {
		revision = s.match.Revision
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %d %d %d %s", t.viewID, s.match.ID, at, seq, revision, row.Bytes()[content:]))
	id := hex.EncodeToString(sum[:16])

	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		for _, field := range [][2]string{{"id", id}, {"view", t.view}, {"match_id", s.match.ID}, {"time", at.String()}} {
			e.FieldStart(field[0])
			e.Str(field[1])
		}
		e.FieldStart("seq")
		e.Int(seq)
		e.FieldStart("correction")
		e.Bool(s.correction)
		e.FieldStart("row")
		e.Raw(row.Bytes())
	})
	return connector.Message{Key: s.match.ID, ID: id, Value: e.Bytes()}
}

func encodeCell(e *jx.Encoder, t connector.FieldType, c connector.Cell) {
	switch {
	case c.Null():
		e.Null()
	case t == connector.TextField || t == connector.TimeField:
		e.Str(cellText(t, c))
	default:
		e.RawStr(cellText(t, c))
	}
}

func (topic) show(context.Context, bool) (bool, error) { return false, nil }

func (topic) reader() connector.TableReader { return nil }

func (topic) close() error { return nil }
