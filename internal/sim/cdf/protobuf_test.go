package cdf_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"
	"testing"

	pack "google.golang.org/protobuf/testing/protopack"
)

func nested(number pack.Number, fields ...pack.Token) pack.Message {
	return pack.Message{pack.Tag{Number: number, Type: pack.BytesType}, pack.LengthPrefix(fields)}
}

func text(number pack.Number, s string) pack.Message { return nested(number, pack.Raw(s)) }

func integer(number pack.Number, n int64) pack.Message {
	return pack.Message{pack.Tag{Number: number, Type: pack.VarintType}, pack.Varint(n)}
}

func double(number pack.Number, n float64) pack.Message {
	return pack.Message{pack.Tag{Number: number, Type: pack.Fixed64Type}, pack.Float64(n)}
}

func point(fields ...pack.Token) pack.Message { return nested(1, fields...) }

func insertBytes(body []byte) step {
	return step{path: "/timeseries/data", body: string(body), headers: []string{"Content-Type", "application/protobuf"}, status: 200}
}

func insertNumbers(id string, points ...pack.Token) step {
	return insertBytes(nested(1, text(2, id), nested(3, points...)).Marshal())
}

func insertTexts(id string, points ...pack.Token) step {
	return insertBytes(nested(1, text(2, id), nested(4, points...)).Marshal())
}

var protobufBad = nested(3, integer(1, 0x80000000), text(2, "Bad"))

func TestProtobufInsert(t *testing.T) {
	example, err := hex.DecodeString(strings.ReplaceAll("0a13 120161 1a0e 0a0c 08e807 11000000000000f83f", " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	rules(t, map[string][]step{
		"the contract's example": {insertBytes(example), read("a", "").givesPoints(goodPoint)},
		"gzip":                   {insertBytes(example).zipped(t), read("a", "").givesPoints(goodPoint)},
		"a cut body":             {insertBytes(example[:len(example)-1]).refused()},
		"absent fields are zero": {
			insertNumbers("a", point(integer(1, -5)), point()), read("a", showAll).givesPoints(`{"timestamp":-5,"value":0},{"timestamp":0,"value":0}`),
			insertTexts("s", point()), read("s", "").givesPoints(`{"timestamp":0,"value":""}`),
		},
		"only nullValue means no value": {
			insertNumbers("a", point(integer(1, 1), protobufBad), point(integer(1, 3000), protobufBad, integer(4, 1))),
			read("a", showAll).givesPoints(withStatus("0", `"code":2147483648,"symbol":"Bad"`) + "," + badPoint),
			insertNumbers("a", point(integer(4, 1))).refused(),
		},
		"NaN needs Bad":              {insertNumbers("a", point(double(2, math.NaN()))).refused(), insertNumbers("a", point(double(2, math.NaN()), protobufBad))},
		"status is checked":          {insertNumbers("a", point(nested(3, integer(1, 1)))).fails(400, "Invalid status code")},
		"unknown fields are skipped": {insertNumbers("a", text(9, "x"), point(integer(1, 1), double(2, 1), integer(9, 9))), read("a", "").givesPoints(one)},
		"strings are UTF-8":          {insertTexts("s", point(text(2, "\xff"))).refused()},
		"the list must suit the series": {
			insertTexts("a", point(text(2, "NaN"), protobufBad)).fails(400, "Expected numeric value"),
			insertNumbers("s", point(protobufBad, integer(4, 1))).fails(400, "Expected string value"),
		},
		"instance ids are unknown": {
			insertBytes(nested(1, nested(5, text(1, "p"), text(2, "a"))).Marshal()).
				misses("Time series not found", `{"instanceId":{"space":"p","externalId":"a"}}`),
		},
	})
}

func TestProtobufRead(t *testing.T) {
	c := newSeeded(t)
	c.run(
		update("a", `"unit":{"set":"bar"},"unitExternalId":{"set":"pressure:bar"},"isStep":{"set":true}`),
		insert("a", `{"timestamp":-5,"value":0},`+goodPoint+","+badPoint), insert("s", repeat(2, `{"timestamp":%d,"value":"on"}`)),
	)
	numeric := func(points pack.Message) pack.Message {
		id := c.page(byID("a")).Items[0].ID
		return nested(1, integer(1, id), text(2, "a"), points, integer(7, 1), text(8, "bar"), text(10, "pressure:bar"), integer(12, 1))
	}
	texts := c.page(read("s", `"limit":1`)).Items[0]
	for name, test := range map[string]struct {
		query step
		want  pack.Message
	}{
		"numbers": {read("a", showAll), numeric(nested(3,
			point(integer(1, -5)), point(integer(1, 1000), double(2, 1.5)), point(integer(1, 3000), protobufBad, integer(4, 1))))},
		"counts": {
			read("a", `"aggregates":["count","countGood","countUncertain","countBad"],"granularity":"1h"`),
			numeric(nested(5, point(double(5, 1), double(12, 1), double(14, 1)))),
		},
		"strings and a cursor": {
			read("s", `"limit":1`),
			nested(1, integer(1, texts.ID), text(2, "s"), nested(4, point(text(2, "on"))), integer(6, 1), text(9, texts.NextCursor), integer(12, 2)),
		},
	} {
		w := c.post(test.query.path, test.query.body, "Accept", "application/protobuf")
		if want := test.want.Marshal(); !bytes.Equal(w.Body.Bytes(), want) || w.Header().Get("Content-Type") != "application/protobuf" {
			t.Errorf("%s: got %x as %s, want %x", name, w.Body, w.Header().Get("Content-Type"), want)
		}
	}
	checkReply(t, c.post("/timeseries/data/list", read("x", "").body, "Accept", "application/protobuf"), `{"error":{"code":400}}`)
}

func BenchmarkDatapoints(b *testing.B) {
	const n = 100_000
	points := make([]pack.Token, n)
	for i := range points {
		points[i] = point(integer(1, int64(i)*1000), double(2, float64(i)/7))
	}
	readProtobuf := read("a", `"limit":100000`)
	readProtobuf.headers = []string{"Accept", "application/protobuf"}
	for name, s := range map[string]step{
		"insert JSON":          insert("a", everySecond(n)),
		"insert gzip protobuf": insertNumbers("a", points...).zipped(b),
		"read protobuf":        readProtobuf,
	} {
		b.Run(name, func(b *testing.B) {
			c := newSeeded(b)
			c.run(insertNumbers("a", points...))
			b.ReportAllocs()
			for b.Loop() {
				if s.path == "/timeseries/data" {
					c.run(on("/delete", "a", ""), create(`{"externalId":"a"}`))
				}
				if w := c.post(s.path, s.body, s.headers...); w.Code != 200 {
					b.Fatal(w.Body)
				}
			}
			b.ReportMetric(float64(b.N)*n/b.Elapsed().Seconds(), "values/s")
		})
	}
}
