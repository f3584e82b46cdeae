package cdf

import (
	"math"
	"sync"
)

const (
	minTimestamp   = -2208988800000 // 1900-01-01
	maxTimestamp   = 4102444799999  // the end of 2099
	maxMagnitude   = 1e100
	maxStringBytes = 1023
)

type valueKind uint8

const (
	numberValue valueKind = iota
	textValue
	noValue
)

// datapoint is a value on its way in or out. At rest it is kept in a block.
type datapoint struct {
	time   int64
	number float64
	text   string
	status status
	kind   valueKind
}

// datapointLists spares each request the allocation of up to 100,000 rows.
var datapointLists = sync.Pool{New: func() any { return new([]datapoint) }}

// nonFinite holds the texts that stand in JSON for numbers it cannot spell.
var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func checkTimestamp(t int64) error {
	if t < minTimestamp || t > maxTimestamp {
		return badRequest("Timestamp %d is not between %d and %d", t, int64(minTimestamp), int64(maxTimestamp))
	}
	return nil
}

// validate checks d for a series of the given kind. largest is the greatest
// magnitude of a number whose status is not Bad.
func (d *datapoint) validate(kind valueKind, largest float64) error {
	switch isBad := d.status.class() == bad; {
	case d.kind != kind && (d.kind != noValue || !isBad):
		return typeClash(kind)
	case len(d.text) > maxStringBytes:
		return badRequest("A string value must be at most %d bytes long", maxStringBytes)
	case !isBad && (math.IsNaN(d.number) || math.Abs(d.number) > largest):
		return badRequest("Value %g is not within ±%g, and its status is not Bad", d.number, maxMagnitude)
	}
	return checkTimestamp(d.time)
}

func typeClash(want valueKind) error {
	if want == textValue {
		return badRequest("Expected string value for datapoint")
	}
	return badRequest("Expected numeric value for datapoint")
}
