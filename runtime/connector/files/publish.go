package files

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// restFactor keeps rewriting to a tenth of the time, so that its cost grows with the job and not with its square.
	restFactor = 9
	// mostPendingBlocks and mostPendingBytes bound the index in memory and the spool on disk.
	mostPendingBlocks = 500_000
	mostPendingBytes  = 4 << 30
)

// Publish implements connector.Table.
func (t *table) Publish(ctx context.Context, now bool) (waiting bool, err error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	started := time.Now()
	due := now || !started.Before(t.dueAt) || t.spooled.blocks > mostPendingBlocks || t.spooled.size > mostPendingBytes
	if len(t.held) > 0 && due {
		err = t.publish(ctx)
		t.dueAt = time.Now().Add(max(t.every, restFactor*time.Since(started)))
	}
	return len(t.held) > 0, t.failed("publish", t.name, err)
}

func (t *table) publish(ctx context.Context) error {
	for _, partition := range slices.Sorted(maps.Keys(t.pending)) {
		if err := t.rewrite(ctx, partition); err != nil {
			return err
		}
		delete(t.pending, partition)
	}
	t.spooled.reset()
	return t.release(ctx)
}

// release removes pending objects oldest first: one that outlived a newer one would undo it at the next Open.
// So would one of an earlier turn that has yet to land, unless the manifest calls it void.
func (t *table) release(ctx context.Context) error {
	if err := t.stillOurs(ctx); err != nil {
		return err
	}
	if m := t.claim; m.VoidBefore < m.Turn {
		m.VoidBefore = m.Turn
		if err := t.save(ctx, m); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.held)) {
		if err := t.store.remove(ctx, name); err != nil {
			return err
		}
		delete(t.held, name)
	}
	return nil
}

func (t *table) rewrite(ctx context.Context, partition series.Time) error {
	old, err := t.published(ctx, partition)
	if err != nil || !t.pending[partition].alters(old.blocks) {
		return err
	}
	delete(t.cache, partition)
	for match, extents := range t.pending[partition] {
		old.blocks[match] = append(old.blocks[match], extents...)
	}
	// A file with no rows left stays too: not every store can make a removal depend on the version.
	return t.putEncoded(ctx, old.object, func(to io.Writer) error {
		if err := t.encode(ctx, to, old.blocks, t.span(partition)); err != nil {
			return err
		}
		// So old is from before any takeover, and the store refuses the change if the next writer has replaced it.
		return t.stillOurs(ctx)
	})
}

// streamer is a store that takes an object as it is being encoded, which spares a copy of it.
type streamer interface {
	// stream is put, and changes nothing if write fails.
	stream(ctx context.Context, old object, room string, write func(io.Writer) error) error
}

func (t *table) putEncoded(ctx context.Context, old object, encode func(io.Writer) error) error {
	if s, streams := t.store.(streamer); streams {
		return s.stream(ctx, old, t.room, encode)
	}
	file := spool{folder: t.scratch}
	defer file.reset()
	if err := encode(&file); err != nil {
		return err
	}
	return t.store.put(ctx, old, t.room, file.content())
}

// alters is false if all that is pending is to empty ranges that hold nothing.
func (pending index) alters(published index) bool {
	for match, extents := range pending {
		for _, e := range extents {
			if e.hasRows || slices.ContainsFunc(published[match], func(p extent) bool { return p.reach.Overlaps(e.reach) }) {
				return true
			}
		}
	}
	return false
}

// encode writes the rows in the order of their keys.
func (t *table) encode(ctx context.Context, file io.Writer, blocks index, span series.Range) error {
	buffered := bufio.NewWriterSize(file, writeSize)
	to := codecs[t.format].encoder(buffered, t.columns)
	keys := connector.BorrowKeys()
	defer keys.GiveBack()
	from := loader{width: len(t.columns)}
	for _, match := range slices.Sorted(maps.Keys(blocks)) {
		for rows, err := range from.fold(blocks[match], span) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := to.write(keys.Keyed(match, rows)); err != nil {
				return err
			}
		}
	}
	return cmp.Or(to.close(), buffered.Flush())
}
