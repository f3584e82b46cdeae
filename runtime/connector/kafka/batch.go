package kafka

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// batch is a copy of some messages as records, in memory that is used again.
type batch struct {
	records []*kgo.Record
	entries []entry
	bytes   []byte
}

type entry struct {
	record  kgo.Record
	headers [1]kgo.RecordHeader
}

var spareBatches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) fill(topic string, messages []connector.Message) {
	size := 0
	for i := range messages {
		size += len(messages[i].Key) + len(messages[i].ID) + len(messages[i].Value)
	}
	b.records, b.entries, b.bytes = b.records[:0], slices.Grow(b.entries[:0], len(messages))[:len(messages)], slices.Grow(b.bytes[:0], size)
	for i := range messages {
		m, e := &messages[i], &b.entries[i]
		e.headers[0] = kgo.RecordHeader{Key: "id", Value: keep(b, m.ID)}
		e.record = kgo.Record{Topic: topic, Key: keep(b, m.Key), Value: keep(b, m.Value), Headers: e.headers[:]}
		b.records = append(b.records, &e.record)
	}
}

func keep[T string | []byte](b *batch, content T) []byte {
	b.bytes = append(b.bytes, content...)
	return slices.Clip(b.bytes[len(b.bytes)-len(content):])
}
