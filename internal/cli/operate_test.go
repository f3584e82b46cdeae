package cli_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// replicated returns a plant whose tag A has had three values copied.
func replicated(t *testing.T) (*plant.Plant, *plant.Runtime) {
	p, r := plant.Connected(t, "A")
	isolate(t, r.Home)
	p.Record("A", time.Hour, 1, 2, 3)
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	plant.AwaitTask(t, r.Client, api.TaskFollowing)
	return p, r
}

func TestStatus(t *testing.T) {
	p, r := replicated(t)
	plant.Contains(t, run(t, 0, "status"), "cloud cdf plant pi", "boilers 1 1 0 0 0", "feed following 1 0 0 3 0")
	named := runJSON[api.Status](t, 0, "status", "FEED", "--address", r.Address)
	plant.Equal(t, "endpoints, patterns and tasks", []int{len(named.Endpoints), len(named.Patterns), len(named.Tasks)}, []int{0, 0, 1})
	plant.Contains(t, run(t, 1, "status", "nope"), `nothing is named "nope"`)

	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "HUGE", PointType: "Float64"}))
	p.Record("HUGE", time.Hour, math.MaxFloat64)
	r.Apply(plant.Pattern())
	plant.AwaitStatus(t, r.Client, "the trouble", func(s api.Status) bool { return len(s.Tasks[0].Troubles) > 0 })
	p.Source.Cut()
	// The first failure is that of the read under way.
	plant.AwaitStatus(t, r.Client, "a failure to connect", func(s api.Status) bool { return strings.Contains(s.Tasks[0].Error, "cannot reach") })
	plant.Contains(t, run(t, 0, "status"), "Task feed It keeps trying", "cannot reach", "the connection was dropped", "REASON HUGE 1")
}

func TestVerify(t *testing.T) {
	p, _ := replicated(t)
	plant.Contains(t, run(t, 0, "verify", "feed"), "3 values equal", "Source and destination are equal.")
	plant.Contains(t, run(t, 1, "verify", "nope"), `no task or view named "nope"`)

	first := p.Datapoints("pi:A")[0].Timestamp
	p.WriteValue("pi:A", first, 99)
	p.WriteValue("pi:A", first+1, 99)
	plant.Must(t, p.PI.Insert("A", pi.Event{Time: time.UnixMilli(first + 1000), Value: 7.0}))
	plant.Contains(t, run(t, 2, "verify", "feed"), "A 2 1 1 1")
	plant.Equal(t, "comparison", runJSON[api.Verification](t, 2, "verify", "feed").Comparison, api.Comparison{Equal: 2, Missing: 1, Different: 1, Extra: 1})

	p.DeleteSeries("pi:A")
	plant.Contains(t, run(t, 1, "verify", "feed"), "could not be compared")
	p.Source.Cut()
	plant.Contains(t, run(t, 1, "verify", "feed"), "read the source")
}
