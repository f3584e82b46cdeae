package cdf

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Field numbers. Insertion and list items agree on those that are used here, but for the instance.
const (
	fieldEntry = 1 // the repeated field of a request, a reply or a list of datapoints

	fieldItemID      = 1
	fieldItemNumbers = 3
	fieldItemStrings = 4
	fieldItemCursor  = 9

	fieldInsertedInstance = 5
	fieldListedInstance   = 11
	fieldInstanceSpace    = 1
	fieldInstanceName     = 2

	fieldPointTime   = 1
	fieldPointValue  = 2
	fieldPointStatus = 3
	fieldPointNull   = 4

	fieldStatusCode = 1
)

// appendInsertion encodes a DataPointInsertionRequest of fitted events.
func appendInsertion(b []byte, part []connector.Item) []byte {
	var v series.Value
	for i := range part {
		item := &part[i]
		list := protowire.Number(fieldItemNumbers)
		if item.Target.Type == api.CDFString {
			list = fieldItemStrings
		}
		var itemStart, listStart, pointStart int
		b, itemStart = openMessage(b, fieldEntry)
		b = appendReference(b, byID(item.Target.ID))
		b, listStart = openMessage(b, list)
		for j := range item.Events.Len() {
			item.Events.Load(j, &v)
			b, pointStart = openMessage(b, fieldEntry)
			b = closeMessage(appendPoint(b, &v), pointStart)
		}
		b = closeMessage(closeMessage(b, listStart), itemStart)
	}
	return b
}

func appendReference(b []byte, r reference) []byte {
	if r.InstanceID == (instanceID{}) {
		return appendVarint(b, fieldItemID, uint64(r.ID))
	}
	b, start := openMessage(b, fieldInsertedInstance)
	return closeMessage(appendText(appendText(b, fieldInstanceSpace, r.InstanceID.Space), fieldInstanceName, r.InstanceID.ExternalID), start)
}

// appendTag relies on every field's number being under 16.
func appendTag(b []byte, field protowire.Number, wireType protowire.Type) []byte {
	return append(b, byte(protowire.EncodeTag(field, wireType)))
}

func appendText(b []byte, field protowire.Number, text string) []byte {
	return protowire.AppendString(appendTag(b, field, protowire.BytesType), text)
}

func appendPoint(b []byte, v *series.Value) []byte {
	b = appendVarint(b, fieldPointTime, uint64(v.Time/millisecond))
	switch v.Kind {
	case series.Number:
		b = protowire.AppendFixed64(appendTag(b, fieldPointValue, protowire.Fixed64Type), math.Float64bits(v.Number))
	case series.Text:
		b = appendText(b, fieldPointValue, v.Text)
	default:
		// Without this, no value would be stored as zero.
		b = appendVarint(b, fieldPointNull, 1)
	}
	if code := statusOf(v); code != statusGood {
		var start int
		b, start = openMessage(b, fieldPointStatus)
		b = closeMessage(appendVarint(b, fieldStatusCode, uint64(code)), start)
	}
	return b
}

func appendVarint(b []byte, field protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(appendTag(b, field, protowire.VarintType), n)
}

// openMessage leaves one byte for the length, which is all that a datapoint needs.
func openMessage(b []byte, field protowire.Number) (out []byte, start int) {
	b = append(appendTag(b, field, protowire.BytesType), 0)
	return b, len(b)
}

func closeMessage(b []byte, start int) []byte {
	if length := len(b) - start; length < 0x80 {
		b[start-1] = byte(length)
		return b
	}
	return slices.Replace(b, start-1, start, protowire.AppendVarint(nil, uint64(len(b)-start))...)
}

// field is one decoded field: a number of any width, or bytes.
type field struct {
	number   protowire.Number
	wireType protowire.Type
	scalar   uint64
	bytes    []byte
}

func eachField(b []byte, do func(field) error) error {
	for len(b) > 0 {
		number, wireType, n := protowire.ConsumeTag(b)
		f := field{number: number, wireType: wireType}
		if n >= 0 {
			switch b = b[n:]; wireType {
			case protowire.VarintType:
				f.scalar, n = protowire.ConsumeVarint(b)
			case protowire.Fixed64Type:
				f.scalar, n = protowire.ConsumeFixed64(b)
			case protowire.BytesType:
				f.bytes, n = protowire.ConsumeBytes(b)
			default:
				n = protowire.ConsumeFieldValue(number, wireType, b)
			}
		}
		if n < 0 {
			return fmt.Errorf("%w: %w", errMalformed, protowire.ParseError(n))
		}
		if err := do(f); err != nil {
			return err
		}
		b = b[n:]
	}
	return nil
}

func eachEntry(b []byte, do func([]byte) error) error {
	return eachField(b, func(f field) error {
		if f.number != fieldEntry {
			return nil
		}
		return do(f.bytes)
	})
}

// listed is one series' part of a DataPointListResponse.
type listed struct {
	events series.Column
	// more says that it came with a cursor.
	more bool
}

// mostListed is twice what a request asks for. An entry can be two bytes long, so a limit on bytes would not bound memory.
const mostListed = 2 * pointsPerRequest

// decodeList appends the events of a DataPointListResponse to buffer, and returns its series by id and by node.
func decodeList(b []byte, buffer *series.Column) (map[reference]listed, error) {
	all, entries := map[reference]listed{}, 0
	eachListed := func(b []byte, do func([]byte) error) error {
		return eachEntry(b, func(entry []byte) error {
			if entries++; entries > mostListed {
				return fmt.Errorf("%w: it lists more than was asked for", errMalformed)
			}
			return do(entry)
		})
	}
	err := eachListed(b, func(item []byte) error {
		var id int64
		var instance instanceID
		start, more := buffer.Len(), false
		err := eachField(item, func(f field) error {
			switch f.number {
			case fieldItemID:
				id = int64(f.scalar)
			case fieldListedInstance:
				return decodeInstance(f.bytes, &instance)
			case fieldItemCursor:
				more = len(f.bytes) > 0
			case fieldItemNumbers:
				return eachListed(f.bytes, func(point []byte) error { return decodePoint(point, series.Number, buffer) })
			case fieldItemStrings:
				return eachListed(f.bytes, func(point []byte) error { return decodePoint(point, series.Text, buffer) })
			}
			return nil
		})
		answer := listed{buffer.Slice(start, buffer.Len()), more}
		if all[reference{ID: id}] = answer; instance != (instanceID{}) {
			all[reference{InstanceID: instance}] = answer
		}
		return err
	})
	return all, err
}

func decodeInstance(b []byte, id *instanceID) error {
	return eachField(b, func(f field) error {
		switch f.number {
		case fieldInstanceSpace:
			id.Space = string(f.bytes)
		case fieldInstanceName:
			id.ExternalID = string(f.bytes)
		}
		return nil
	})
}

func decodePoint(b []byte, kind series.Kind, events *series.Column) error {
	v := series.Value{Kind: kind}
	var code uint32
	want := protowire.Fixed64Type
	if kind == series.Text {
		want = protowire.BytesType
	}
	err := eachField(b, func(f field) error {
		switch f.number {
		case fieldPointTime:
			milliseconds := series.Time(f.scalar)
			if milliseconds < earliest/millisecond || milliseconds >= afterLatest/millisecond {
				return fmt.Errorf("%w: a datapoint lies outside the years that CDF holds", errMalformed)
			}
			v.Time = milliseconds * millisecond
		case fieldPointValue:
			if f.wireType != want || !utf8.Valid(f.bytes) {
				return fmt.Errorf("%w: a datapoint's value is not of its series' type", errMalformed)
			}
			v.Number, v.Text = math.Float64frombits(f.scalar), string(f.bytes)
		case fieldPointNull:
			if f.scalar != 0 {
				v.Kind = series.Empty
			}
		case fieldPointStatus:
			return eachField(f.bytes, func(f field) error {
				if f.number == fieldStatusCode {
					code = uint32(f.scalar)
				}
				return nil
			})
		}
		return nil
	})
	applyStatus(&v, code)
	events.Push(&v)
	return err
}
