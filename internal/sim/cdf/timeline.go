package cdf

import (
	"iter"
	"slices"
	"sort"
)

// blockSize bounds what a write into the middle of a timeline has to copy.
const blockSize = 1024

// timeline holds a series' datapoints, one to a millisecond, in blocks that
// are sorted, never empty and do not overlap.
type timeline struct {
	blocks []*block
	count  int
}

// block stores datapoints by column. All but times may stop short, which
// stands for zero values: good numbers cost 16 bytes each.
type block struct {
	times    []int64
	numbers  []float64
	texts    []string
	statuses []status
	kinds    []valueKind
}

func (b *block) last() int64 { return b.times[len(b.times)-1] }

func (b *block) at(i int) datapoint {
	return datapoint{
		time:   b.times[i],
		number: cell(b.numbers, i),
		text:   cell(b.texts, i),
		status: cell(b.statuses, i),
		kind:   cell(b.kinds, i),
	}
}

func (b *block) push(points []datapoint) {
	b.times = slices.Grow(b.times, len(points))
	if points[0].kind == numberValue {
		b.numbers = slices.Grow(b.numbers, len(points))
	}
	for i := range points {
		d, row := &points[i], len(b.times)
		b.times = append(b.times, d.time)
		switch d.kind {
		case numberValue:
			b.numbers = withCell(b.numbers, row, d.number)
		case textValue:
			b.texts = withCell(b.texts, row, d.text)
		}
		if d.kind != numberValue {
			b.kinds = withCell(b.kinds, row, d.kind)
		}
		if d.status != good {
			b.statuses = withCell(b.statuses, row, d.status)
		}
	}
}

func cell[T any](column []T, row int) (value T) {
	if row < len(column) {
		return column[row]
	}
	return value
}

func withCell[T any](column []T, row int, value T) []T {
	if gap := row - len(column); gap > 0 {
		column = append(column, make([]T, gap)...)
	}
	return append(column, value)
}

// pack cuts points into blocks of even size, so that splitting a full block
// leaves room in both halves.
func pack(points []datapoint) []*block {
	blocks := make([]*block, (len(points)+blockSize-1)/blockSize)
	for i := range blocks {
		blocks[i] = new(block)
		blocks[i].push(points[i*len(points)/len(blocks) : (i+1)*len(points)/len(blocks)])
	}
	return blocks
}

// clone shares the columns' memory. That is safe because they are only ever
// appended to, and the clone's have no room to spare.
func (t *timeline) clone() timeline {
	blocks := make([]*block, len(t.blocks))
	for i, b := range t.blocks {
		blocks[i] = &block{slices.Clip(b.times), slices.Clip(b.numbers), slices.Clip(b.texts), slices.Clip(b.statuses), slices.Clip(b.kinds)}
	}
	return timeline{blocks, t.count}
}

// write stores points, which are sorted and distinct, over any at their times.
func (t *timeline) write(points []datapoint) {
	if len(t.blocks) == 0 {
		t.blocks, t.count = pack(points), len(points)
		return
	}
	for len(points) > 0 {
		// A block takes what comes before the start of the next one.
		i, n := max(t.firstStartingAfter(points[0].time)-1, 0), len(points)
		if i+1 < len(t.blocks) {
			next := t.blocks[i+1].times[0]
			n = sort.Search(n, func(j int) bool { return points[j].time >= next })
		}
		t.writeToBlock(i, points[:n])
		points = points[n:]
	}
}

func (t *timeline) writeToBlock(i int, points []datapoint) {
	switch b := t.blocks[i]; {
	case points[0].time <= b.last():
		t.replace(i, merge(b, points))
		return
	case len(b.times)+len(points) <= blockSize:
		b.push(points)
	case len(points) >= blockSize/4 || i == len(t.blocks)-1:
		t.blocks = slices.Insert(t.blocks, i+1, pack(points)...)
	default: // a few points in a gap would leave a tiny block for good
		t.replace(i, merge(b, points))
		return
	}
	t.count += len(points)
}

func merge(old *block, points []datapoint) []datapoint {
	merged := make([]datapoint, 0, len(old.times)+len(points))
	for i, time := range old.times {
		for len(points) > 0 && points[0].time < time {
			merged, points = append(merged, points[0]), points[1:]
		}
		if len(points) == 0 || points[0].time != time {
			merged = append(merged, old.at(i))
		}
	}
	return append(merged, points...)
}

func (t *timeline) replace(i int, points []datapoint) {
	t.count += len(points) - len(t.blocks[i].times)
	t.blocks = slices.Replace(t.blocks, i, i+1, pack(points)...)
}

// remove deletes the points from start up to, but not including, end.
func (t *timeline) remove(start, end int64) {
	for i := t.firstStartingAfter(end-1) - 1; i >= 0 && t.blocks[i].last() >= start; i-- {
		var kept []datapoint
		for row, time := range t.blocks[i].times {
			if time < start || time >= end {
				kept = append(kept, t.blocks[i].at(row))
			}
		}
		t.replace(i, kept)
	}
}

func (t *timeline) firstStartingAfter(time int64) int {
	return sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].times[0] > time })
}

// between yields the points from start up to, but not including, end.
func (t *timeline) between(start, end int64) iter.Seq[datapoint] {
	return func(yield func(datapoint) bool) {
		for _, b := range t.blocks[max(t.firstStartingAfter(start)-1, 0):] {
			for row, _ := slices.BinarySearch(b.times, start); row < len(b.times); row++ {
				if b.times[row] >= end || !yield(b.at(row)) {
					return
				}
			}
		}
	}
}

// before yields the points earlier than end, newest first.
func (t *timeline) before(end int64) iter.Seq[datapoint] {
	return func(yield func(datapoint) bool) {
		for _, b := range slices.Backward(t.blocks[:t.firstStartingAfter(end)]) {
			rows, _ := slices.BinarySearch(b.times, end)
			for row := rows - 1; row >= 0; row-- {
				if !yield(b.at(row)) {
					return
				}
			}
		}
	}
}
