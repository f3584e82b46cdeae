package cdf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// lingerPatience covers the seconds that a deleted node's series usually takes to go.
	lingerPatience = 10 * time.Second
	editAttempts   = 3
)

var (
	errLingering = errors.New("CDF is still deleting an earlier time series with its key, which would take new values with it; try again in a few minutes")
	errContended = errors.New("something else keeps changing its node")
)

// apply writes nodes. One that CDF skips for its version gets an Outcome with neither id nor error.
func (s *space) apply(ctx context.Context, writes []nodeWrite) ([]connector.Outcome, error) {
	return connector.InChunks(ctx, writes, objectsPerRequest, parallelApplies, func(ctx context.Context, chunk []nodeWrite) ([]connector.Outcome, error) {
		return sendAll(chunk, nodeWrite.identity, func(part []nodeWrite) ([]string, error) {
			// Left on, the second option would need the right to write to the space of the units.
			reply, err := s.instances(ctx, s.applying, "", map[string]any{"items": part, "skipOnVersionConflict": true, "autoCreateDirectRelations": false})
			written := make(map[string]node, len(reply.Items))
			for _, n := range reply.Items {
				written[n.ExternalID] = n
			}
			ids := make([]string, len(part))
			for i, w := range part {
				if n, ok := written[w.ExternalID]; ok && (n.WasModified || n.Version == w.ExistingVersion) {
					ids[i] = n.id()
				}
			}
			return ids, err
		})
	})
}

// Create implements connector.Definitions.
func (s *space) Create(ctx context.Context, objects []plan.Object) ([]connector.Outcome, error) {
	outcomes, first := make([]connector.Outcome, len(objects)), map[string]int{}
	for i, o := range objects {
		if _, repeated := first[o.Key]; repeated {
			outcomes[i].Err = connector.ErrExists
		} else if outcomes[i].Err = keyFault(o.Key); outcomes[i].Err == nil {
			first[o.Key] = i
		}
	}
	lingering, err := s.awaitDeletions(ctx, slices.Collect(maps.Keys(first)))
	if err != nil {
		return nil, err
	}
	for _, key := range lingering {
		outcomes[first[key]].Err = errLingering
	}
	var writes []nodeWrite
	for i := range objects {
		if outcomes[i].Err == nil {
			writes = append(writes, newNode(s.node(objects[i].Key), &objects[i]))
		}
	}
	sent, err := s.apply(ctx, writes)
	if err != nil {
		return nil, err
	}
	for i := range sent {
		if sent[i] == (connector.Outcome{}) {
			sent[i].Err = connector.ErrExists
		}
	}
	return fillIn(outcomes, sent), nil
}

// awaitDeletions waits for the series that have outlived their nodes, and returns the keys of those that stay.
// CDF would answer 200 to a new node's datapoints, and then delete them with the old series.
func (s *space) awaitDeletions(ctx context.Context, keys []string) ([]string, error) {
	for pause, end := 50*time.Millisecond, time.Now().Add(s.patience); ; pause *= 2 {
		answers, err := s.retrieveSeries(ctx, keys, func(key string) reference { return s.node(key).identity() })
		if err != nil {
			return nil, err
		}
		keys = nil
		for _, a := range answers {
			for _, t := range a.found {
				keys = append(keys, t.InstanceID.ExternalID)
			}
		}
		nodes, err := s.retrieve(ctx, keys, nil)
		keys = slices.DeleteFunc(keys, func(key string) bool { return nodes[key].ExternalID != "" })
		if err != nil || len(keys) == 0 || time.Now().After(end) {
			return keys, err
		}
		if err := wait.Sleep(ctx, min(pause, time.Until(end))); err != nil {
			return nil, err
		}
	}
}

// Update implements connector.Definitions. It reads each node first, as a write
// would bring back one that is gone, and replaces the whole list that holds the mark.
func (s *space) Update(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	outcomes := slices.Repeat([]connector.Outcome{{Err: errContended}}, len(changes))
	for range editAttempts {
		var ids []string
		for i := range changes {
			if errors.Is(outcomes[i].Err, errContended) {
				ids = append(ids, changes[i].DestinationID)
			}
		}
		nodes, err := s.withIDs(ctx, ids)
		if err != nil {
			return nil, err
		}
		var writes []nodeWrite
		var positions []int
		for i := range changes {
			switch n, exists := nodes[changes[i].DestinationID]; {
			case !errors.Is(outcomes[i].Err, errContended):
			case exists:
				writes, positions = append(writes, n.edited(&changes[i])), append(positions, i)
			default:
				outcomes[i].Err = connector.ErrGone
			}
		}
		sent, err := s.apply(ctx, writes)
		if err != nil {
			return nil, fmt.Errorf("write nodes: %w", err)
		}
		for j, i := range positions {
			if sent[j] != (connector.Outcome{}) {
				outcomes[i] = sent[j]
			}
		}
	}
	return outcomes, nil
}
