package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/klauspost/compress/snappy"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// No index finds a mask such as *pump*, and a database takes a quarter of a second to try it on a million rows.
// So the folded names that an owner's tag pairs have ever had are also kept in compressed lists, where Go finds it in milliseconds.
// Each entry is a source name and a destination key, ended by bytes that no UTF-8 text holds.
const endOfName, endOfEntry = 0xFE, 0xFF

// listNames comes before the pairs are stored. A name too many costs a search one look, whereas one too few would hide its pair.
func (s *Store) listNames(ctx context.Context, ownerID int64, pairs []plan.Pair, stored map[string]Pair) error {
	var packed []byte
	for _, p := range pairs {
		old, known := stored[p.SourceID]
		if names := foldedNames(p); p.Kind == plan.Tag && !p.Orphaned && (!known || names != foldedNames(old.Pair)) {
			packed = append(append(append(append(packed, names[0]...), endOfName), names[1]...), endOfEntry)
		}
	}
	if packed == nil {
		return nil
	}
	return exec(ctx, s.writer, `INSERT INTO name_lists (owner_id, names) VALUES ($1, $2)`, ownerID, snappy.Encode(nil, packed))
}

func foldedNames(p plan.Pair) [2]string {
	return [2]string{series.Storable(series.Fold(p.SourceName)), series.Storable(series.Fold(p.DestinationKey))}
}

// literals holds the texts that a source name, and a destination key, must contain to fit their masks.
type literals [2][][]byte

func literalsOf(source, destination series.Mask) (l literals) {
	for side, mask := range []series.Mask{source, destination} {
		for text := range strings.FieldsFuncSeq(series.Storable(series.Fold(mask.Wide())), func(r rune) bool { return r == '*' || r == '?' }) {
			l[side] = append(l[side], []byte(text))
		}
	}
	return l
}

func containsAll(text []byte, parts [][]byte) bool {
	return !slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.Contains(text, part) })
}

// entries yields the name and key of each entry that holds all the literals, of which there must be one.
func (l literals) entries(packed []byte) iter.Seq[[2][]byte] {
	return func(yield func([2][]byte) bool) {
		all := slices.Concat(l[0], l[1])
		if !containsAll(packed, all) {
			return
		}
		// Names are most alike at their start, so the last literal skips the most.
		for rest, last := packed, all[len(all)-1]; ; {
			at := bytes.Index(rest, last)
			if at < 0 {
				return
			}
			var entry []byte
			entry, rest, _ = bytes.Cut(rest[bytes.LastIndexByte(rest[:at], endOfEntry)+1:], []byte{endOfEntry})
			name, key, _ := bytes.Cut(entry, []byte{endOfName})
			if containsAll(name, l[0]) && containsAll(key, l[1]) && !yield([2][]byte{name, key}) {
				return
			}
		}
	}
}

// readCandidates returns, in order, one side's names that may fit. It reports false if there are more than most.
func (s *Store) readCandidates(ctx context.Context, ownerID int64, l literals, side, most int) (names []string, few bool, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var compressed sql.RawBytes
	var packed []byte
	var damage error
	err = sqldb.Each(ctx, s.reader, []any{&compressed}, func() {
		if damage == nil {
			packed, damage = snappy.Decode(packed, compressed)
		}
		for entry := range l.entries(packed) {
			names = append(names, string(entry[side]))
		}
		if len(names) > most {
			giveUp()
		}
	}, `SELECT names FROM name_lists WHERE owner_id = $1`, ownerID)
	if len(names) > most {
		return nil, false, nil
	}
	slices.Sort(names)
	return slices.Compact(names), true, errors.Join(damage, err)
}
