package pi_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// lastTwo reads the newest two values of the generated points from first to last.
func lastTwo(t *testing.T, s *pi.Server, first, last int) []valueNode {
	t.Helper()
	var query strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&query, "&webId=<SIM.%07d>", n)
	}
	var set valueNode
	must(t, json.Unmarshal(serve(s, newRequest("GET streamsets/recorded?startTime=*&endTime=*-1d&maxCount=2"+query.String())).Body.Bytes(), &set))
	return set.Items
}

func TestMixInterleavesRates(t *testing.T) {
	mix := make([]pi.Rate, 2)
	must(t, mix[0].UnmarshalText([]byte("1%:1s")))
	must(t, mix[1].UnmarshalText([]byte("19%:1m")))
	for name, config := range map[string]pi.Config{
		"the rest keeps Every":  {Generate: 300, Mix: mix, Every: time.Hour},
		"shares make up 100%":   {Generate: 300, Mix: append(mix, pi.Rate{Share: 0.8, Every: time.Hour})},
		"stagger keeps spacing": {Generate: 300, Mix: mix, Every: time.Hour, Stagger: true},
	} {
		s := newPlant(t, config)
		for first := 1; first < 300; first += 100 {
			got := map[time.Duration]int{}
			for _, stream := range lastTwo(t, s, first, first+99) {
				got[stream.Items[0].Timestamp.Sub(stream.Items[1].Timestamp)]++
			}
			if diff := cmp.Diff(map[time.Duration]int{time.Second: 1, time.Minute: 19, time.Hour: 80}, got); diff != "" {
				t.Errorf("%s: spacings of 100 points from %d (-want +got):\n%s", name, first, diff)
			}
		}
	}
}

func TestStaggerSpreadsAnyRunOfPointsEvenly(t *testing.T) {
	s := newPlant(t, pi.Config{Generate: 100_000, Every: 5 * time.Second, Stagger: true})
	for _, first := range []int{1, 77_001} {
		var perSecond [5]int
		for _, stream := range lastTwo(t, s, first, first+199) {
			stamp := stream.Items[0].Timestamp
			perSecond[stamp.Unix()%5]++
			if off := stamp.Sub(stamp.Round(time.Millisecond)).Abs(); off > time.Second/65536 {
				t.Errorf("%v is not the grid's nearest to a whole millisecond", stamp)
			}
		}
		for _, n := range perSecond {
			if n < 38 || n > 42 {
				t.Fatalf("200 points from %d have %v values a second, want about 40", first, perSecond)
			}
		}
	}
}

func TestBadRates(t *testing.T) {
	for _, text := range []string{"", "1:1s", "1%", "x%:1s", "1%:1"} {
		if err := new(pi.Rate).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read as a rate", text)
		}
	}
}

func TestSlowServer(t *testing.T) {
	const hundred = "streams/<SIM.0000001>/recorded?maxCount=100"
	sub := func(id string) string { return `"` + id + `":{"Method":"GET","Resource":"~/` + hundred + `"}` }
	for _, test := range []struct {
		name, request string
		clients       int
		want          time.Duration
	}{
		{"latency delays any request", "GET system", 4, 50 * time.Millisecond},
		{"current values are not capped", "GET streams/<SIM.0000001>/end", 4, 50 * time.Millisecond},
		{"an idle archive saves nothing up", "GET " + hundred, 1, 150 * time.Millisecond},
		{"clients share the cap", "GET " + hundred, 4, 450 * time.Millisecond},
		{"a batch has one latency and all its values", batchOf(sub("1"), sub("2")), 1, 250 * time.Millisecond},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newPlant(t, pi.Config{Generate: 1, Latency: 50 * time.Millisecond, ValuesPerSecond: 1000})
				time.Sleep(time.Minute)
				start := time.Now()
				var clients sync.WaitGroup
				for range test.clients {
					clients.Go(func() { serve(s, newRequest(test.request)) })
				}
				if clients.Wait(); time.Since(start) != test.want {
					t.Errorf("took %v, want %v", time.Since(start), test.want)
				}
			})
		})
	}
}

func TestSearchByCompressingAndFuture(t *testing.T) {
	play(t, pi.Config{Generate: 3}, []step{
		{do: searching + "compressing:=1", want: names("Packed")},
		{do: searching + "compressing:=0␣Tag:=SIM.*", want: names("SIM.0000001", "SIM.0000002", "SIM.0000003")},
		{do: searching + "Future:=1", want: names("Plan")},
		{do: "GET points/<SIM.0000002>/attributes/compressing?selectedFields=Value", want: `200 {"Value":0}`},
		{do: "PUT points/<SIM.0000002>/attributes/compressing 1", want: "204"},
		{do: searching + "compressing:=1", want: names("Packed", "SIM.0000002")},
	})
}

func BenchmarkSearchMillionPoints(b *testing.B) {
	for _, query := range []string{"compressing:=0", "compressing:=1", "Future:=1"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				serve(newPlant(b, pi.Config{Generate: 1_000_000}), newRequest(searching+query))
			}
		})
	}
}
