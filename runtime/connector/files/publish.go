package files

import (
	"bufio"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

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
	if err := t.stillThere(ctx); err != nil {
		return err
	}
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
// That goes too for a write that was given up before this Open, and has landed since.
func (t *table) release(ctx context.Context) error {
	names, err := t.store.list(ctx, t.work())
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if number, pending := t.numberOf(name); pending && (t.held[name] || number <= t.inherited) {
			if err := t.store.remove(ctx, name); err != nil {
				return err
			}
		}
	}
	clear(t.held)
	return nil
}

func (t *table) rewrite(ctx context.Context, partition series.Time) error {
	published, err := t.published(ctx, partition)
	if err != nil || !t.pending[partition].alters(published) {
		return err
	}
	delete(t.cache, partition)
	for match, extents := range t.pending[partition] {
		published[match] = append(published[match], extents...)
	}
	file := spool{folder: t.scratch}
	defer file.reset()
	if rows, err := t.encode(ctx, &file, published, t.span(partition)); err != nil {
		return err
	} else if rows == 0 {
		return t.store.remove(ctx, t.file(partition))
	}
	return t.store.put(ctx, t.file(partition), t.work(), file.content())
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

// encode writes the rows in the order of their keys, and counts them.
func (t *table) encode(ctx context.Context, file *spool, blocks index, span series.Range) (count int, err error) {
	buffered := bufio.NewWriterSize(file, 256<<10)
	to := codecs[t.format].encoder(buffered, t.columns)
	var key keyCells
	for _, match := range slices.Sorted(maps.Keys(blocks)) {
		for rows, err := range fold(blocks[match], span, len(t.columns)) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return 0, err
			}
			if err := to.write(key.withKey(match, rows)); err != nil {
				return 0, err
			}
			count += rows.Len()
		}
	}
	return count, cmp.Or(to.close(), buffered.Flush())
}
