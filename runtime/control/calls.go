package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	answerEvery = 250 * time.Millisecond
	// takePatience is for a node that reaches the store but not Temporal, and so never hears of a call.
	takePatience = time.Minute
	// callPurpose keeps a sealed call from passing for a secret, and a secret for a call.
	callPurpose = "call"
)

// call is an operation on its way to another node. It can hold secrets and values,
// so it goes sealed through the store. Nodes need no route to each other.
type call struct {
	Operation string
	Caller    Caller
	Input     json.RawMessage
}

type answer struct {
	Output json.RawMessage
	Error  *api.Error
}

// answerers holds each operation by its name.
var answerers = map[string]func(*Control, context.Context, json.RawMessage) (any, error){}

// routed returns an operation that is carried out on a node which can reach the endpoints that need names.
func routed[In, Out any](name string, do func(*Control, context.Context, In) (Out, error), need func(*needs, In)) func(context.Context, *Control, In) (Out, error) {
	answerers[name] = func(c *Control, ctx context.Context, input json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return nil, err
		}
		return do(c, ctx, in)
	}
	return func(ctx context.Context, c *Control, in In) (out Out, err error) {
		if c.Cluster == nil {
			return do(c, ctx, in)
		}
		n := &needs{Control: c, ctx: ctx}
		need(n, in)
		node, err := n.node()
		if err != nil {
			return out, err
		} else if node == nil {
			return do(c, ctx, in)
		}
		err = c.forward(ctx, *node, name, in, &out)
		return out, err
	}
}

func (c *Control) forward(ctx context.Context, node store.Node, operation string, in, out any) error {
	input, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, _ := json.Marshal(call{operation, callerOf(ctx), input}) // the input has just been encoded
	id, err := c.Store.AddCall(ctx, c.Vault.sealFor(callPurpose, request))
	if err != nil {
		return err
	}
	defer func() { _ = c.Store.DropCall(context.WithoutCancel(ctx), id) }() // the dispatcher drops those of a node that has gone
	abandon, err := c.Cluster.Call(ctx, node.ID, id)
	if err != nil {
		return api.Errorf(api.EndpointFailed, nil, "only other nodes can reach the endpoints, and Temporal does not pass the request on: %v; try again, or ask the node %s itself", err, node.Name)
	}
	sealed, err := c.awaitAnswer(ctx, node, id)
	if err != nil {
		abandon()
		return err
	}
	var a answer
	if err := c.Vault.openFor(callPurpose, sealed, &a); err != nil {
		return fmt.Errorf("the reply of the node %s cannot be read; check that it has the same key", node.Name)
	}
	if a.Error != nil {
		return a.Error
	}
	return json.Unmarshal(a.Output, out)
}

func (c *Control) awaitAnswer(ctx context.Context, node store.Node, id string) ([]byte, error) {
	asked := time.Now()
	for pause := 10 * time.Millisecond; wait.Sleep(ctx, pause) == nil; pause = min(2*pause, answerEvery) {
		// The node is looked at first, as it may answer and then leave.
		crew, crewErr := c.crew(ctx)
		taken, done, reply, err := c.Store.CallAnswer(ctx, id)
		if err = cmp.Or(err, crewErr); err != nil || reply != nil {
			return reply, err
		}
		if !slices.ContainsFunc(crew.Nodes, func(n store.Node) bool { return n.ID == node.ID && n.Attending() }) || (!taken && time.Since(asked) > takePatience) {
			return nil, api.Errorf(api.EndpointFailed, nil, "the node %s, which was to carry this out, has stopped answering. It may have done some of it; try again", node.Name)
		}
		progressOf(ctx)(done)
	}
	return nil, ctx.Err()
}

// Answer carries out a call from another node, for as long as that waits for it.
func (c *Control) Answer(ctx context.Context, id string) error {
	sealed, err := c.Store.TakeCall(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var done atomic.Pointer[float64]
	done.Store(new(float64))
	working, stop := context.WithCancel(withProgress(ctx, func(share float64) { done.Store(&share) }))
	defer stop()
	replies := make(chan []byte, 1)
	go func() { replies <- c.reply(working, sealed) }()
	var reply []byte
	for {
		select {
		case reply = <-replies:
		case <-time.After(answerEvery):
		}
		err := c.Store.AnswerCall(ctx, id, *done.Load(), reply)
		gone := errors.Is(err, store.ErrNotFound) || ctx.Err() != nil
		if reply != nil && (err == nil || gone) {
			return nil
		} else if gone {
			stop()
		}
	}
}

func (c *Control) reply(ctx context.Context, sealed []byte) []byte {
	var request call
	var a answer
	err := c.Vault.openFor(callPurpose, sealed, &request)
	if do := answerers[request.Operation]; err != nil || do == nil {
		err = api.Errorf(api.Unavailable, nil, "the node %s cannot read the request; give every node the same key and version", c.Runtime.Node)
	} else if out, failure := do(c, WithCaller(ctx, request.Caller), request.Input); failure != nil {
		err = failure
	} else {
		a.Output, err = json.Marshal(out)
	}
	if err != nil {
		a.Error = api.AsError(err)
	}
	reply, _ := json.Marshal(a) // the output has just been encoded
	return c.Vault.sealFor(callPurpose, reply)
}

type progressKey struct{}

func withProgress(ctx context.Context, progress func(done float64)) context.Context {
	return context.WithValue(ctx, progressKey{}, progress)
}

func progressOf(ctx context.Context) func(done float64) {
	if progress, ok := ctx.Value(progressKey{}).(func(float64)); ok {
		return progress
	}
	return func(float64) {}
}
