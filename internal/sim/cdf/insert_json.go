package cdf

import (
	"errors"
	"io"
	"strconv"

	"github.com/go-faster/jx"
)

// decodeJSON is written out by hand, unlike the other requests, because
// benchmarks send it tens of millions of values.
func (in *insertion) decodeJSON(body []byte) error {
	in.fromJSON = true
	d := jx.DecodeBytes(body)
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != "items" {
			return unknownField(key)
		}
		return d.Arr(in.decodeJSONItem)
	})
	if err == nil && !errors.Is(d.Skip(), io.EOF) {
		return errors.New("the body goes on after its JSON object")
	}
	return err
}

func (in *insertion) decodeJSONItem(d *jx.Decoder) error {
	item, hasPoints := insertItem{from: len(in.points), declared: noValue}, false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "id":
			id, err := d.Int64()
			item.ID = &id
			return err
		case "externalId":
			id, err := d.Str()
			item.ExternalID = &id
			return err
		case "instanceId":
			raw, err := d.Raw()
			if err != nil {
				return err
			}
			return decodeStrictly(raw, &item.InstanceID)
		case "datapoints":
			hasPoints = true
			return d.Arr(in.decodeJSONPoint)
		}
		return unknownField(key)
	})
	if err == nil && !hasPoints {
		return errors.New("an item needs datapoints")
	}
	item.to = len(in.points)
	in.items = append(in.items, item)
	return err
}

func (in *insertion) decodeJSONPoint(d *jx.Decoder) error {
	point, hasTime := datapoint{kind: noValue}, false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "timestamp":
			hasTime = true
			point.time, err = d.Int64()
		case "value":
			err = point.decodeJSONValue(d)
		case "status":
			point.status, err = decodeJSONStatus(d)
		default:
			err = unknownField(key)
		}
		return err
	})
	if err != nil {
		return err
	}
	if !hasTime {
		return errors.New("a datapoint needs timestamp")
	}
	return in.add(point)
}

func (p *datapoint) decodeJSONValue(d *jx.Decoder) (err error) {
	switch d.Next() {
	case jx.Number:
		// strconv rounds correctly and is the quicker of the two on long numbers.
		var digits jx.Raw
		if digits, err = d.Raw(); err == nil {
			p.kind = numberValue
			p.number, err = strconv.ParseFloat(string(digits), 64)
		}
	case jx.String:
		p.kind = textValue
		p.text, err = d.Str()
	case jx.Null:
		err = d.Null()
	default:
		err = errors.New("a value must be a number, a string or null")
	}
	return err
}

func decodeJSONStatus(d *jx.Decoder) (status, error) {
	if d.Next() == jx.Null {
		return good, d.Null()
	}
	var fields statusFields
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "code":
			fields.hasCode = true
			fields.code, err = d.Int64()
		case "symbol":
			fields.hasSymbol = true
			fields.symbol, err = d.StrBytes()
		default:
			err = unknownField(key)
		}
		return err
	})
	if err != nil {
		return good, err
	}
	return fields.parse()
}
