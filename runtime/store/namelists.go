package store

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// No index finds a mask such as *pump*, and a database takes a quarter of a second to try it on a million rows.
// So the folded names that an owner's tag pairs have ever had are also kept packed, where Go finds it in milliseconds.
// Each entry is a source name and a destination key, ended by bytes that no UTF-8 text holds.
const endOfName, endOfEntry = 0xFE, 0xFF

// listNames comes before the pairs are stored. A name too many costs a search one look, whereas one too few would hide its pair.
func (s *Store) listNames(ctx context.Context, ownerID int64, pairs []plan.Pair) error {
	for chunk := range slices.Chunk(pairs, rowsPerTransaction) {
		packed, err := s.packNewNames(ctx, ownerID, chunk)
		if err == nil && packed != nil {
			err = exec(ctx, s.writer, `INSERT INTO name_lists (owner_id, names) VALUES ($1, $2)`, ownerID, packed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// packNewNames returns the entries that an owner lacks for these pairs.
func (s *Store) packNewNames(ctx context.Context, ownerID int64, pairs []plan.Pair) (packed []byte, err error) {
	ids := make([]string, len(pairs))
	for i, p := range pairs {
		ids[i] = p.SourceID
	}
	stored, err := s.Pairs(ctx, plan.Tag, ownerID, ids)
	known := make(map[[2]string]bool, len(stored))
	for _, p := range stored {
		known[foldedNames(p.Pair)] = true
	}
	for _, p := range pairs {
		names := foldedNames(p)
		if p.Kind == plan.Tag && !p.Orphaned && !known[names] {
			packed = append(append(append(append(packed, names[0]...), endOfName), names[1]...), endOfEntry)
		}
	}
	return packed, err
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

// candidates returns, in order, one side's names in a range that may fit. It reports false if there are more than most.
func (s *Store) candidates(ctx context.Context, ownerID int64, l literals, side int, from, before string, most int) (names []string, few bool, err error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var packed []byte
	err = sqldb.Each(ctx, s.reader, []any{&packed}, func() {
		if !containsAll(packed, l[0]) || !containsAll(packed, l[1]) {
			return
		}
		for entry := range bytes.SplitSeq(packed, []byte{endOfEntry}) {
			name, key, whole := bytes.Cut(entry, []byte{endOfName})
			if own := [2][]byte{name, key}[side]; whole && containsAll(name, l[0]) && containsAll(key, l[1]) && string(own) >= from && string(own) < before {
				names = append(names, string(own))
			}
		}
		if len(names) > most {
			giveUp()
		}
	}, `SELECT names FROM name_lists WHERE owner_id = $1`, ownerID)
	if len(names) > most {
		return nil, false, nil
	}
	slices.Sort(names)
	return slices.Compact(names), true, err
}
