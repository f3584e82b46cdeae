package series

import "slices"

// Column holds events field by field. One column is reused for a whole request
// of many tags, and each tag's events are a Slice of it, in time order.
type Column struct {
	times     []Time
	numbers   []float64
	kinds     []Kind
	qualities []Quality
	// texts stops after the last event with text, so numbers never pay for it.
	texts []string
}

// ColumnOf returns a column that holds values.
func ColumnOf(values ...Value) Column {
	var c Column
	for _, v := range values {
		c.Append(v)
	}
	return c
}

// Len is the number of events.
func (c *Column) Len() int { return len(c.times) }

// Time returns the time of event i.
func (c *Column) Time(i int) Time { return c.times[i] }

// At returns event i.
func (c *Column) At(i int) (v Value) {
	c.Load(i, &v)
	return v
}

// Load is At for a loop over every event, where copying a whole Value costs several times what its fields do.
func (c *Column) Load(i int, v *Value) {
	v.Time, v.Number, v.Kind, v.Quality, v.Text = c.times[i], c.numbers[i], c.kinds[i], c.qualities[i], ""
	if i < len(c.texts) {
		v.Text = c.texts[i]
	}
}

// HasText is false only if no event has text.
func (c *Column) HasText() bool { return len(c.texts) > 0 }

// Values returns a copy of the events, row by row.
func (c *Column) Values() []Value {
	values := make([]Value, c.Len())
	for i := range values {
		values[i] = c.At(i)
	}
	return values
}

// Append adds an event. On a Slice it never overwrites the neighbouring events.
func (c *Column) Append(v Value) { c.Push(&v) }

// Push is to Append what Load is to At.
func (c *Column) Push(v *Value) {
	c.times = append(c.times, v.Time)
	c.numbers = append(c.numbers, v.Number)
	c.kinds = append(c.kinds, v.Kind)
	c.qualities = append(c.qualities, v.Quality)
	if v.Text != "" {
		c.setText(len(c.times)-1, v.Text)
	}
}

// Grow makes room for n more events.
func (c *Column) Grow(n int) {
	c.times, c.numbers, c.kinds, c.qualities = slices.Grow(c.times, n), slices.Grow(c.numbers, n), slices.Grow(c.kinds, n), slices.Grow(c.qualities, n)
}

// Set replaces event i.
func (c *Column) Set(i int, v Value) { c.Store(i, &v) }

// Store is to Set what Load is to At.
func (c *Column) Store(i int, v *Value) {
	c.times[i], c.numbers[i], c.kinds[i], c.qualities[i] = v.Time, v.Number, v.Kind, v.Quality
	if v.Text != "" || i < len(c.texts) {
		c.setText(i, v.Text)
	}
}

func (c *Column) setText(i int, text string) {
	if short := i + 1 - len(c.texts); short > 0 {
		c.texts = append(c.texts, make([]string, short)...)
	}
	c.texts[i] = text
}

// Slice returns events i up to j, sharing memory with c.
func (c *Column) Slice(i, j int) Column {
	ti, tj := min(i, len(c.texts)), min(j, len(c.texts))
	return Column{c.times[i:j:j], c.numbers[i:j:j], c.kinds[i:j:j], c.qualities[i:j:j], c.texts[ti:tj:tj]}
}

// Within returns the events in r, sharing memory with c.
func (c *Column) Within(r Range) Column {
	i, _ := slices.BinarySearch(c.times, r.From)
	j, _ := slices.BinarySearch(c.times, r.To)
	return c.Slice(i, max(i, j))
}

// Filter moves the events that keep accepts to the front, and returns them. It asks in order, before event i has moved.
func (c *Column) Filter(keep func(i int) bool) Column {
	kept := 0
	for i := range c.Len() {
		if !keep(i) {
			continue
		}
		if kept < i {
			c.Set(kept, c.At(i))
		}
		kept++
	}
	return c.Slice(0, kept)
}

// Reset empties the column and keeps its memory. Slices of it become invalid.
func (c *Column) Reset() {
	clear(c.texts)
	*c = Column{c.times[:0], c.numbers[:0], c.kinds[:0], c.qualities[:0], c.texts[:0]}
}

// Sorted reports whether the events are in time order.
func (c *Column) Sorted() bool { return slices.IsSorted(c.times) }

// Reverse turns the order of the events round.
func (c *Column) Reverse() {
	for i, j := 0, c.Len()-1; i < j; i, j = i+1, j-1 {
		first, last := c.At(i), c.At(j)
		c.Set(j, first)
		c.Set(i, last)
	}
}

// Digest identifies the events whatever their order, as PI promises none for
// events that share a timestamp. It is stored, and is zero only for no events.
func (c *Column) Digest() int64 {
	if c.Len() == 0 {
		return 0
	}
	var sum uint64
	for i := range c.Len() {
		sum += c.At(i).hash()
	}
	return int64(sum | 1)
}
