package cdf

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTimelineActsLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var line timeline
		model := map[int64]datapoint{}
		times := rapid.Int64Range(-blockSize, 3*blockSize)
		for round := range rapid.IntRange(1, 8).Draw(t, "rounds") {
			start, stride := times.Draw(t, "start"), rapid.Int64Range(1, 3).Draw(t, "stride")
			length := rapid.SampledFrom([]int64{1, 5, blockSize / 2, blockSize, blockSize + 1}).Draw(t, "length")
			if rapid.IntRange(0, 3).Draw(t, "action") == 0 {
				line.remove(start, start+length)
				maps.DeleteFunc(model, func(time int64, _ datapoint) bool { return time >= start && time < start+length })
				continue
			}
			points := make([]datapoint, length)
			for i := range points {
				forms := []datapoint{{number: float64(round)}, {kind: textValue, text: "x", status: uncertain}, {kind: noValue, status: bad}}
				points[i] = forms[i%(round%len(forms)+1)]
				points[i].time = start + int64(i)*stride
				model[points[i].time] = points[i]
			}
			line.write(points)
		}

		want := slices.SortedFunc(maps.Values(model), func(a, b datapoint) int { return cmp.Compare(a.time, b.time) })
		cut := times.Draw(t, "cut")
		got := slices.Collect(line.before(cut))
		slices.Reverse(got)
		got = slices.AppendSeq(got, line.between(cut, maxTimestamp))
		if !slices.Equal(want, got) || line.count != len(want) {
			t.Fatalf("the timeline yields %d points and counts %d; they differ from the %d written", len(got), line.count, len(want))
		}
	})
}

func TestBlocksStayLargeWhateverTheOrder(t *testing.T) {
	const n = 3 * blockSize
	var line timeline
	for window := int64(n); window > 0; window -= 8 {
		line.write([]datapoint{{time: window}, {time: window + 1}, {time: window + 2}, {time: window + 3}})
	}
	if most := line.count / (blockSize / 4); len(line.blocks) > most {
		t.Errorf("%d points lie in %d blocks, want at most %d", line.count, len(line.blocks), most)
	}
}
