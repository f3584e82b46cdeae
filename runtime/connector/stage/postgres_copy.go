package stage

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// The rows of a binary COPY are encoded here. pgx would look up an encoder for each cell, which takes longer than all the rest of a backfill.
const (
	copyHeader, copyTrailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	// copySize is how much is handed to the connection at once.
	copySize = 60 << 10
)

var (
	postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

	copyTypes = map[connector.FieldType]uint32{
		connector.NumberField: pgtype.Float8OID, connector.IntegerField: pgtype.Int8OID, int32Field: pgtype.Int4OID, int16Field: pgtype.Int2OID,
		connector.BooleanField: pgtype.BoolOID, connector.TextField: pgtype.TextOID, connector.TimeField: pgtype.TimestamptzOID,
	}
)

func (*server) insert(ctx context.Context, tx transaction, rows *rowSet) error {
	return tx.conn.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn().PgConn()
		// The server takes any eight bytes for whatever type a column has now. This also locks the table against a change of that.
		described, err := conn.Prepare(ctx, "", "SELECT "+strings.Join(rows.names(), ", ")+" FROM "+rows.table, nil)
		if err != nil {
			return err
		}
		for c, field := range rows.fields {
			if described.Fields[c].DataTypeOID != copyTypes[field.Type] {
				return fmt.Errorf("the type of column %s has been changed; change it back to the one that tagsync gave it", field.Name)
			}
		}
		from, to := io.Pipe()
		var encoding errgroup.Group
		encoding.Go(func() error { return to.CloseWithError(rows.encode(to)) })
		_, err = conn.CopyFrom(ctx, from, "COPY "+rows.into()+" FROM STDIN BINARY")
		_, _ = from.Close(), encoding.Wait() // neither can fail
		return err
	})
}

func (s *rowSet) encode(to io.Writer) error {
	writers := make([]connector.CellWriter, len(s.fields))
	for c, field := range s.fields {
		writers[c] = func(out []byte, cell connector.Cell) []byte {
			return appendBinary(out, field.Type, s.fit(field.Type, cell))
		}
	}
	var stencil connector.Stencil
	out, width := []byte(copyHeader), string(binary.BigEndian.AppendUint16(nil, uint16(len(s.fields))))
	for piece := range s.pieces {
		stencil.Reset()
		stencil.Text(width)
		for c, column := range piece.Columns {
			stencil.Column(column, writers[c])
		}
		for i := range piece.Len() {
			if out = stencil.Append(out, i); len(out) >= copySize {
				if _, err := to.Write(out); err != nil {
					return err
				}
				out = out[:0]
			}
		}
	}
	_, err := to.Write(append(out, copyTrailer...))
	return err
}

// appendBinary writes a cell after its length.
func appendBinary(out []byte, kind connector.FieldType, cell connector.Cell) []byte {
	wire, n := binary.BigEndian, cell.Integer()
	switch {
	case cell.Null():
		return wire.AppendUint32(out, math.MaxUint32)
	case kind == connector.TimeField:
		n = cell.Time().Std().UnixMicro() - postgresEpoch
	case kind == connector.TextField:
		return append(wire.AppendUint32(out, uint32(len(cell.Text()))), cell.Text()...)
	case kind == connector.BooleanField:
		return append(wire.AppendUint32(out, 1), byte(n))
	case kind == int16Field:
		return wire.AppendUint16(wire.AppendUint32(out, 2), uint16(n))
	case kind == int32Field:
		return wire.AppendUint32(wire.AppendUint32(out, 4), uint32(n))
	}
	// A number's bits are in the same place as an integer's.
	return wire.AppendUint64(wire.AppendUint32(out, 8), uint64(n))
}
