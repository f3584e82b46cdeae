package control

import (
	"cmp"
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// endpointsByName is keyed by folded name.
type endpointsByName map[string]api.Endpoint

// need leaves out an endpoint that is gone, so that its unit starts, and tells of that.
func (all endpointsByName) need(names ...string) (need work.Need) {
	for _, name := range names {
		if e, ok := all[series.Fold(name)]; ok {
			need = append(need, e)
		}
	}
	return need
}

// crew counts a silent node as lost even if there is no dispatcher to say so.
func (c *Control) crew(ctx context.Context) (work.Crew, error) {
	nodes, err := c.Store.Member().Nodes(ctx)
	for i, n := range nodes {
		nodes[i].Lost = n.Lost || !n.Attending()
	}
	return work.Crew{Nodes: nodes}, err
}

func nodeState(n store.Node) string {
	switch {
	case n.Lost && n.Quiet():
		return api.NodeLost
	case n.Leaving:
		return api.NodeLeaving
	case n.Joining():
		return api.NodeJoining
	default:
		return api.NodeUp
	}
}

// describeCluster adds which node runs what, and shows as failing what none does.
func (c *Control) describeCluster(ctx context.Context, status *api.Status) error {
	if c.Cluster == nil {
		return nil
	}
	crew, crewErr := c.crew(ctx)
	dispatch, dispatchErr := c.Store.Member().Dispatch(ctx)
	placements, placementsErr := c.Store.Member().Placements(ctx)
	assignments, assignmentsErr := c.Assignments(ctx, crew)
	names, namesErr := c.Store.ResourceNames(ctx)
	if err := cmp.Or(crewErr, dispatchErr, placementsErr, assignmentsErr, namesErr); err != nil {
		return err
	}
	describe := func(u work.Unit) api.Work {
		return api.Work{Kind: u.Kind, Name: names[u.ID], Shard: u.Shard + 1, Shards: max(u.Shards, 1)}
	}
	status.Cluster = new(api.Cluster)
	trouble, running := c.Cluster.Trouble(), map[work.Unit]bool{}
	if trouble != nil {
		status.Cluster.Error = trouble.Error()
	}
	for _, n := range crew.Nodes {
		n.State, n.Dispatcher, n.Work = nodeState(n), n.ID == dispatch.NodeID && !n.Lost, []api.Work{}
		for _, p := range placements {
			if p.NodeID == n.ID && !n.Lost {
				n.Work, running[p.Unit] = append(n.Work, describe(p.Unit)), true
			}
		}
		status.Cluster.Nodes = append(status.Cluster.Nodes, n.Node)
	}
	for _, a := range assignments {
		if _, err := crew.Ready(a.Need); !running[a.Unit] && cmp.Or(err, trouble) != nil {
			w := describe(a.Unit)
			w.Error = cmp.Or(err, trouble).Error()
			status.Cluster.Waiting = append(status.Cluster.Waiting, w)
			showWaiting(status, w)
		}
	}
	return nil
}

// withWaiting returns one resource's state as it would stand in its list in Status.
func withWaiting[State any](ctx context.Context, c *Control, state State, list func(*api.Status) *[]State) (State, error) {
	var status api.Status
	*list(&status) = []State{state}
	err := c.describeCluster(ctx, &status)
	return (*list(&status))[0], err
}

func showWaiting(status *api.Status, w api.Work) {
	fail := func(t *api.TaskState) {
		if t.Error, t.Feed, t.CaughtUp = w.Error, "", false; t.State != api.TaskPaused {
			t.State = api.TaskFailing
		}
	}
	for i := range status.Tasks {
		if t := &status.Tasks[i]; w.Kind == api.KindTask && t.Name == w.Name {
			fail(t)
		}
	}
	for i := range status.Views {
		if v := &status.Views[i]; w.Kind == api.KindView && v.Name == w.Name {
			fail(&v.Inputs)
			v.State = v.Inputs.State
		}
	}
	scheduled := map[api.Kind][]api.PatternState{api.KindPattern: status.Patterns, api.KindAssetSync: status.AssetSyncs}[w.Kind]
	for i := range scheduled {
		if scheduled[i].Name == w.Name {
			scheduled[i].Error = w.Error
		}
	}
}
