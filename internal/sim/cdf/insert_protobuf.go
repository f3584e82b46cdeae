package cdf

import (
	"errors"
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// A tag is a field's number and wire type. Matching on both skips a known
// number of the wrong type as an unknown field, which is what protobuf does.
type tag uint64

const (
	varint  = tag(protowire.VarintType)
	fixed64 = tag(protowire.Fixed64Type)
	sized   = tag(protowire.BytesType)

	// The list in a request, a reply, and each kind of datapoints message.
	tagList = 1<<3 | sized

	tagID             = 1<<3 | varint
	tagExternalID     = 2<<3 | sized
	tagNumericPoints  = 3<<3 | sized
	tagStringPoints   = 4<<3 | sized
	tagInsertInstance = 5<<3 | sized
	tagStatePoints    = 6<<3 | sized

	tagSpace              = 1<<3 | sized
	tagInstanceExternalID = 2<<3 | sized

	tagTimestamp = 1<<3 | varint
	tagNumber    = 2<<3 | fixed64
	tagText      = 2<<3 | sized
	tagStatus    = 3<<3 | sized
	tagNullValue = 4<<3 | varint

	tagStatusCode   = 1<<3 | varint
	tagStatusSymbol = 2<<3 | sized
)

// message steps through the fields of a protobuf message, and stops at the
// first error, be it its own or one that the caller stores in err.
type message struct {
	rest []byte
	err  error

	tag    tag
	scalar uint64
	bytes  []byte
}

func (m *message) next() bool {
	if len(m.rest) == 0 || m.err != nil {
		return false
	}
	number, wireType, n := protowire.ConsumeTag(m.rest)
	if n >= 0 {
		m.tag, m.rest = tag(protowire.EncodeTag(number, wireType)), m.rest[n:]
		switch wireType {
		case protowire.VarintType:
			m.scalar, n = protowire.ConsumeVarint(m.rest)
		case protowire.Fixed64Type:
			m.scalar, n = protowire.ConsumeFixed64(m.rest)
		case protowire.BytesType:
			m.bytes, n = protowire.ConsumeBytes(m.rest)
		default:
			n = protowire.ConsumeFieldValue(number, wireType, m.rest)
		}
	}
	if n < 0 {
		m.err = protowire.ParseError(n)
		return false
	}
	m.rest = m.rest[n:]
	return true
}

func (m *message) text() string {
	if !utf8.Valid(m.bytes) {
		m.err = errors.New("a protobuf string is not valid UTF-8")
	}
	return string(m.bytes)
}

func (in *insertion) decodeProtobuf(body []byte) error {
	m := message{rest: body}
	for m.next() {
		if m.tag == tagList {
			m.err = in.decodeProtobufItem(m.bytes)
		}
	}
	return m.err
}

func (in *insertion) decodeProtobufItem(data []byte) error {
	item := insertItem{from: len(in.points), declared: noValue}
	m := message{rest: data}
	for m.next() {
		switch m.tag {
		case tagID:
			item.ID = new(int64(m.scalar))
		case tagExternalID:
			item.ExternalID = new(m.text())
		case tagInsertInstance:
			item.InstanceID, m.err = decodeProtobufInstance(m.bytes)
		case tagNumericPoints:
			item.declared, m.err = numberValue, in.decodeProtobufPoints(m.bytes, numberValue)
		case tagStringPoints:
			item.declared, m.err = textValue, in.decodeProtobufPoints(m.bytes, textValue)
		case tagStatePoints:
			m.err = errors.New("state datapoints are not supported")
		}
	}
	item.to = len(in.points)
	in.items = append(in.items, item)
	return m.err
}

func decodeProtobufInstance(data []byte) (*instanceID, error) {
	var id instanceID
	m := message{rest: data}
	for m.next() {
		switch m.tag {
		case tagSpace:
			id.Space = m.text()
		case tagInstanceExternalID:
			id.ExternalID = m.text()
		}
	}
	return &id, m.err
}

func (in *insertion) decodeProtobufPoints(data []byte, kind valueKind) error {
	m := message{rest: data}
	for m.next() {
		if m.tag == tagList {
			m.err = in.decodeProtobufPoint(m.bytes, kind)
		}
	}
	return m.err
}

func (in *insertion) decodeProtobufPoint(data []byte, kind valueKind) error {
	point, isNull := datapoint{kind: kind}, false
	m := message{rest: data}
	for m.next() {
		switch {
		case m.tag == tagTimestamp:
			point.time = int64(m.scalar)
		case m.tag == tagNumber && kind == numberValue:
			point.number = math.Float64frombits(m.scalar)
		case m.tag == tagText && kind == textValue:
			point.text = m.text()
		case m.tag == tagStatus:
			point.status, m.err = decodeProtobufStatus(m.bytes)
		case m.tag == tagNullValue:
			isNull = m.scalar != 0
		}
	}
	if m.err != nil {
		return m.err
	}
	if isNull {
		point = datapoint{time: point.time, status: point.status, kind: noValue}
	}
	return in.add(point)
}

func decodeProtobufStatus(data []byte) (status, error) {
	var fields statusFields
	m := message{rest: data}
	for m.next() {
		// In proto3 a zero value is the same as none.
		switch m.tag {
		case tagStatusCode:
			fields.code, fields.hasCode = int64(m.scalar), m.scalar != 0
		case tagStatusSymbol:
			fields.symbol, fields.hasSymbol = m.bytes, len(m.bytes) > 0
		}
	}
	if m.err != nil {
		return good, m.err
	}
	return fields.parse()
}
