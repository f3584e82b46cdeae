package work

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Crew is the nodes of a cluster. It is zero for a runtime that works alone.
type Crew struct {
	// Nodes includes those that are leaving, or were lost lately.
	Nodes []store.Node
	// Settled says that none has come or gone for so long that none is expected back.
	Settled bool
}

// Need is the endpoints that a node must reach to do some work.
type Need []api.Endpoint

// Serves reports whether a node is in an endpoint's zone.
func Serves(node api.Node, e api.Endpoint) bool {
	return e.Zone == nil || slices.ContainsFunc(node.Zones, func(zone string) bool { return strings.EqualFold(zone, *e.Zone) })
}

// Able returns the nodes whose zones let them meet a need, in whatever state they are.
func (c Crew) Able(need Need) ([]store.Node, error) {
	able := slices.Clone(c.Nodes)
	for i, e := range need {
		lacks := func(n store.Node) bool { return !Serves(n.Node, e) }
		inZone := slices.DeleteFunc(slices.Clone(c.Nodes), lacks)
		switch able = slices.DeleteFunc(able, lacks); {
		// Each node would keep a part of the data on its own disk.
		case e.OnDisk() && e.Zone == nil:
			return nil, fmt.Errorf("endpoint %q is on the disk of one machine, and this is a cluster; give it a zone that only that machine's node serves, or use PostgreSQL or a bucket", e.Name)
		case e.OnDisk() && len(inZone) > 1:
			return nil, fmt.Errorf("endpoint %q is on the disk of one machine, but %s all serve its zone %q; give it a zone that only that machine's node serves", e.Name, names(inZone), *e.Zone)
		case e.Zone == nil:
		case len(inZone) == 0:
			return nil, fmt.Errorf("no node serves the zone %q of endpoint %q; start one with --zone %[1]q, or correct the zone", *e.Zone, e.Name)
		case len(able) == 0:
			other := need[slices.IndexFunc(need[:i], func(e api.Endpoint) bool { return e.Zone != nil })]
			return nil, fmt.Errorf("no node serves both the zone %q of endpoint %q and the zone %q of endpoint %q, and values never pass between nodes; start one with both as --zone",
				*other.Zone, other.Name, *e.Zone, e.Name)
		}
	}
	return able, nil
}

// Ready returns the nodes that can meet a need now, or else why there are none.
func (c Crew) Ready(need Need) ([]store.Node, error) {
	able, err := c.Able(need)
	ready := slices.DeleteFunc(slices.Clone(able), func(n store.Node) bool { return n.Lost || n.Leaving })
	joining := slices.DeleteFunc(slices.Clone(able), func(n store.Node) bool { return !n.Joining() })
	switch {
	case err != nil || len(ready) > 0:
	case len(joining) > 0:
		err = fmt.Errorf("no node that can reach its endpoints is up yet; it waits for %s to join", names(joining))
	default:
		err = fmt.Errorf("no node that can reach its endpoints is up; start %s again, or another in the same zones", names(able))
	}
	return ready, err
}

func names(nodes []store.Node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.Name)
	}
	return strings.Join(all, ", ")
}

// leastShard is the fewest tags that are worth requests and channels of their own.
const leastShard = 100

// Shards returns how many a task should have, given how many it has. There is one for each node that can take one.
// A change restarts them all, so their number falls only once a node that has gone is no longer expected back.
func (c Crew) Shards(need Need, tags, present int) int {
	if c.Nodes == nil {
		return 1
	}
	ready, _ := c.Ready(need) // with none, the task keeps those it has
	shards := max(1, min(len(ready), tags/leastShard))
	if !c.Settled || len(ready) == 0 {
		return max(shards, present)
	}
	return shards
}
