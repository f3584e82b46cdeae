package fault

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// namespace is CDS as a destination.
type namespace struct {
	*plant.Namespace
	tokens tokens
}

func newCDS(r *round) destination { return &namespace{Namespace: plant.NewNamespace(r.t)} }

func (n *namespace) intercept(r *round) route {
	onData := func(method string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Method == method && strings.HasSuffix(r.URL.Path, "/Data") }
	}
	w := newWeb(r, n.Host, onData(http.MethodPut), onData(http.MethodDelete))
	w.handsOver = func(req *http.Request) bool {
		return strings.Contains(req.URL.Path, "/"+streamID(r.handOver.tag.Point)+"/")
	}
	w.own = []fault{n.tokens.revoked(n.CDS.ExpireTokens, func() int64 { return n.CDS.Stats().Unauthorized })}
	return w
}

func streamID(point pi.Point) string { return fmt.Sprint("PI_PISRV01_", point.ID) }

func (n *namespace) read(point pi.Point) []record {
	n.tokens.Lock()
	defer n.tokens.Unlock()
	return records(point, n.Events(streamID(point)))
}

// expect keeps one of the events at an instant.
func (*namespace) expect(point pi.Point, events []pi.Event) (kept []record) {
	for _, next := range records(point, events) {
		if n := len(kept); n > 0 && kept[n-1].at.Equal(next.at) {
			kept[n-1] = next.over(kept[n-1])
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}
