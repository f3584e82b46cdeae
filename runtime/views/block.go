package views

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/klauspost/compress/s2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	// A block is closed at blockEvents or blockBytes. New events join one that has fewer than smallBlock.
	blockEvents = 4096
	blockBytes  = 256 << 10
	smallBlock  = 128
	// usualBlock holds a full block of numbers.
	usualBlock = 16 * blockEvents

	// blockFormat is the first byte of a block, so that a later format can lie beside this one.
	blockFormat = 1

	// An event's flags byte holds its kind in the lowest three bits, then its quality, then hasText.
	kindBits = 3
	hasText  = 1 << 7
)

var errDamaged = errors.New("a block of the view's values is damaged; restore the runtime from a backup")

// pack appends the blocks that hold a stream's events. Each event is the change in the gap
// between times, its flags, its number and any text, which compresses well for regular scans.
func pack(blocks []store.Block, streamID int64, events series.Column) []store.Block {
	plain, packed := spareBytes.borrow(usualBlock), spareBytes.borrow(usualBlock)
	defer func() { spareBytes.giveBack(plain); spareBytes.giveBack(packed) }()
	var v series.Value
	for i := 0; i < events.Len(); plain = plain[:0] {
		b := store.Block{StreamID: streamID, First: events.Time(i), Last: events.Time(i)}
		for gap := series.Time(0); i < events.Len() && ((b.Events < blockEvents && len(plain) < blockBytes) || events.Time(i) == b.Last); i++ {
			events.Load(i, &v)
			flags := byte(v.Kind) | byte(v.Quality)<<kindBits
			if v.Text != "" {
				flags |= hasText
			}
			plain = append(binary.AppendVarint(plain, int64(v.Time-b.Last-gap)), flags)
			if plain = binary.LittleEndian.AppendUint64(plain, math.Float64bits(v.Number)); v.Text != "" {
				plain = append(binary.AppendUvarint(plain, uint64(len(v.Text))), v.Text...)
			}
			gap, b.Last, b.Events = v.Time-b.Last, v.Time, b.Events+1
		}
		packed = s2.EncodeSnappy(packed[:cap(packed)], plain)
		b.Body = append([]byte{blockFormat}, packed...)
		blocks = append(blocks, b)
	}
	return blocks
}

// unpack appends the events of blocks.
func unpack(into *series.Column, blocks ...store.Block) (err error) {
	plain := spareBytes.borrow(usualBlock)
	defer func() { spareBytes.giveBack(plain) }()
	for _, b := range blocks {
		if len(b.Body) == 0 || b.Body[0] != blockFormat {
			return errDamaged
		}
		if plain, err = s2.Decode(plain[:0], b.Body[1:]); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		into.Grow(min(max(b.Events, 0), len(plain)))
		at, gap, text := b.First, series.Time(0), ""
		for rest := plain; len(rest) > 0; {
			change, n := binary.Varint(rest)
			if n <= 0 || len(rest) < n+9 {
				return errDamaged
			}
			gap += series.Time(change)
			at += gap
			flags := rest[n]
			v := series.Value{
				Time: at, Number: math.Float64frombits(binary.LittleEndian.Uint64(rest[n+1:])),
				Kind: series.Kind(flags & (1<<kindBits - 1)), Quality: series.Quality(flags &^ hasText >> kindBits),
			}
			if rest = rest[n+9:]; flags&hasText != 0 {
				length, n := binary.Uvarint(rest)
				if n <= 0 || uint64(len(rest)-n) < length {
					return errDamaged
				}
				// States repeat, and then share their text.
				if content := rest[n : n+int(length)]; string(content) != text {
					text = string(content)
				}
				v.Text, rest = text, rest[n+int(length):]
			}
			into.Push(&v)
		}
	}
	return nil
}
