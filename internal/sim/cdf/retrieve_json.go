package cdf

import (
	"math"
	"net/http"

	"github.com/go-faster/jx"
)

type jsonEncoder struct{ jx.Encoder }

func newJSONEncoder() *jsonEncoder {
	e := new(jsonEncoder)
	e.ObjStart()
	e.FieldStart("items")
	e.ArrStart()
	return e
}

func (e *jsonEncoder) finish() reply {
	e.ArrEnd()
	e.ObjEnd()
	return reply{http.StatusOK, mediaJSON, e.Bytes()}
}

func (e *jsonEncoder) add(res *result) {
	e.ObjStart()
	e.integer("id", res.ID)
	e.text("externalId", res.ExternalID)
	if id := res.InstanceID; id != nil {
		e.FieldStart("instanceId")
		e.ObjStart()
		e.text("space", &id.Space)
		e.text("externalId", &id.ExternalID)
		e.ObjEnd()
	}
	e.FieldStart("isString")
	e.Bool(res.IsString)
	e.text("type", &res.Type)
	e.FieldStart("isStep")
	e.Bool(res.IsStep)
	e.text("unit", res.Unit)
	e.text("unitExternalId", res.UnitExternalID)
	if res.nextCursor != "" {
		e.text("nextCursor", &res.nextCursor)
	}
	e.FieldStart("datapoints")
	e.ArrStart()
	for i := range res.points {
		e.point(&res.points[i], res.includeStatus)
	}
	for _, b := range res.buckets {
		e.ObjStart()
		e.integer("timestamp", b.start)
		for _, a := range res.counting.aggregates {
			e.integer(aggregateNames[a], b.counts[a])
		}
		e.ObjEnd()
	}
	e.ArrEnd()
	e.ObjEnd()
}

func (e *jsonEncoder) point(d *datapoint, includeStatus bool) {
	e.ObjStart()
	e.integer("timestamp", d.time)
	switch d.kind {
	case numberValue:
		e.FieldStart("value")
		e.number(d.number)
	case textValue:
		e.text("value", &d.text)
	}
	if includeStatus && d.status != good {
		e.FieldStart("status")
		e.ObjStart()
		e.integer("code", int64(d.status))
		e.text("symbol", new(statusSymbols[d.status]))
		e.ObjEnd()
	}
	e.ObjEnd()
}

func (e *jsonEncoder) number(n float64) {
	switch {
	case math.IsNaN(n):
		e.Str("NaN")
	case math.IsInf(n, 1):
		e.Str("Infinity")
	case math.IsInf(n, -1):
		e.Str("-Infinity")
	default:
		e.Float64(n)
	}
}

func (e *jsonEncoder) integer(field string, n int64) {
	e.FieldStart(field)
	e.Int64(n)
}

func (e *jsonEncoder) text(field string, text *string) {
	if text != nil {
		e.FieldStart(field)
		e.Str(*text)
	}
}
