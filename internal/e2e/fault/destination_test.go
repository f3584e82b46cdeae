package fault

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// destination is all that the test knows of one kind of destination. It shares no code with the connector.
type destination interface {
	Endpoint() api.Endpoint
	// intercept comes between the round's runtime and the destination, once the tags exist there.
	intercept(*round) route
	// read returns what the destination's own API gives for a source tag, oldest first.
	read(point pi.Point) []record
	// expect returns what read should give for the source's events.
	expect(point pi.Point, events []pi.Event) []record
}

// route is the runtime's way to a destination. It also tells the round's handOver of the writes that land.
type route interface {
	// hold keeps all writes from landing until release. held reports whether the runtime has tried one.
	hold() (held func() bool, release func())
	faults() []fault
}

// record is a value with its quality, as a destination holds it.
type record struct {
	at      time.Time
	content string
	// twins are the contents of events that it hides at its very time. PI gives them in no certain order, so any may have been kept.
	twins []string
}

// over returns r as the one event that a destination keeps of the two.
func (r record) over(twin record) record {
	r.twins = slices.Concat(twin.twins, []string{twin.content})
	return r
}

// records sorts the events that share a time, as PI gives them in no certain order.
func records(point pi.Point, events []pi.Event) []record {
	all := make([]record, len(events))
	for i, e := range events {
		if number, is := e.Value.(int); is {
			e.Value = float64(number)
		}
		content := fmt.Sprintf("%T %[1]v (bad %t, questionable %t, substituted %t)", asStored(point, e.Value), e.Bad, e.Questionable, e.Substituted)
		all[i] = record{at: e.Time.UTC(), content: content}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.content, b.content)) })
	return all
}

// asStored drops the digits that the source's point never had.
func asStored(point pi.Point, value any) any {
	if number, is := value.(float64); is && point.PointType == "Float32" {
		return float32(number)
	}
	return value
}
