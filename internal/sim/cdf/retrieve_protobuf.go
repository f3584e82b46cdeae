package cdf

import (
	"math"
	"net/http"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of DataPointListItem that an insertion item does not share.
const (
	tagAggregatePoints = 5<<3 | sized
	tagIsString        = 6<<3 | varint
	tagIsStep          = 7<<3 | varint
	tagUnit            = 8<<3 | sized
	tagNextCursor      = 9<<3 | sized
	tagUnitExternalID  = 10<<3 | sized
	tagListedInstance  = 11<<3 | sized
	tagType            = 12<<3 | varint

	typeNumeric = 1
	typeString  = 2
)

var aggregateTags = [len(aggregateNames)]tag{
	countAll:       5<<3 | fixed64,
	countGood:      12<<3 | fixed64,
	countUncertain: 13<<3 | fixed64,
	countBad:       14<<3 | fixed64,
}

// wire is an encoded message. As in proto3, zero scalars are left out.
type wire []byte

func (w wire) tag(t tag) wire { return protowire.AppendVarint(w, uint64(t)) }

func (w wire) integer(t tag, n int64) wire {
	if n == 0 {
		return w
	}
	return protowire.AppendVarint(w.tag(t), uint64(n))
}

func (w wire) flag(t tag, on bool) wire { return w.integer(t, int64(protowire.EncodeBool(on))) }

func (w wire) double(t tag, n float64) wire {
	if bits := math.Float64bits(n); bits != 0 {
		return protowire.AppendFixed64(w.tag(t), bits)
	}
	return w
}

func (w wire) text(t tag, s string) wire {
	if s == "" {
		return w
	}
	return protowire.AppendString(w.tag(t), s)
}

func (w wire) message(t tag, m wire) wire { return protowire.AppendBytes(w.tag(t), m) }

// protobufEncoder keeps a buffer for each depth, since a message's length
// comes before its content.
type protobufEncoder struct {
	reply, item, list, point, status wire
}

func (e *protobufEncoder) finish() reply {
	return reply{http.StatusOK, mediaProtobuf, e.reply}
}

func (e *protobufEncoder) add(res *result) {
	e.list = e.list[:0]
	for i := range res.points {
		e.addPoint(&res.points[i], res.includeStatus)
	}
	for _, b := range res.buckets {
		e.point = e.point[:0].integer(tagTimestamp, b.start)
		for _, a := range res.counting.aggregates {
			e.point = e.point.double(aggregateTags[a], float64(b.counts[a]))
		}
		e.list = e.list.message(tagList, e.point)
	}
	listTag, seriesType := tagNumericPoints, int64(typeNumeric)
	if res.IsString {
		listTag, seriesType = tagStringPoints, typeString
	} else if res.counting != nil {
		listTag = tagAggregatePoints
	}
	e.item = e.item[:0].
		integer(tagID, res.ID).
		text(tagExternalID, orElse("", res.ExternalID)).
		message(listTag, e.list).
		flag(tagIsString, res.IsString).
		flag(tagIsStep, res.IsStep).
		text(tagUnit, orElse("", res.Unit)).
		text(tagNextCursor, res.nextCursor).
		text(tagUnitExternalID, orElse("", res.UnitExternalID)).
		integer(tagType, seriesType)
	if id := res.InstanceID; id != nil {
		e.item = e.item.message(tagListedInstance, wire{}.text(tagSpace, id.Space).text(tagInstanceExternalID, id.ExternalID))
	}
	e.reply = e.reply.message(tagList, e.item)
}

func (e *protobufEncoder) addPoint(d *datapoint, includeStatus bool) {
	e.point = e.point[:0].integer(tagTimestamp, d.time).double(tagNumber, d.number).text(tagText, d.text)
	if includeStatus && d.status != good {
		e.status = e.status[:0].integer(tagStatusCode, int64(d.status)).text(tagStatusSymbol, statusSymbols[d.status])
		e.point = e.point.message(tagStatus, e.status)
	}
	e.list = e.list.message(tagList, e.point.flag(tagNullValue, d.kind == noValue))
}
