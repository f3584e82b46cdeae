package pi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// A command changes a definition. Batches are repeated, so it must do no harm the second time.
type command struct {
	subRequest
	// action names it in an error.
	action string
	// optional says that the script goes on if the server finds the command invalid.
	optional bool
}

func (d *Destination) command(action, method, route string, body any) command {
	content, _ := json.Marshal(body) // plain data always encodes
	return command{subRequest: subRequest{Method: method, Resource: d.source.root + route, Content: string(content)}, action: action}
}

// perform runs each script in order up to its first failure, which it returns. The scripts
// go side by side, a step at a time, because a batch runs its parts in any order.
func (d *Destination) perform(ctx context.Context, scripts [][]command) ([]error, error) {
	failures := make([]error, len(scripts))
	for step := 0; ; step++ {
		var running []int
		var requests []subRequest
		for i, script := range scripts {
			if step < len(script) && failures[i] == nil {
				running, requests = append(running, i), append(requests, script[step].subRequest)
			}
		}
		if running == nil {
			return failures, nil
		}
		replies, err := connector.InChunks(ctx, requests, d.source.batchSize(), d.Writers(), d.sendCommands)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", scripts[running[0]][step].action, err)
		}
		for j, i := range running {
			if c := scripts[i][step]; !replies[j].OK() && (!c.optional || replies[j].Status != http.StatusBadRequest) {
				failures[i] = fmt.Errorf("%s: %w", c.action, replyError(replies[j]))
			}
		}
	}
}

func (d *Destination) sendCommands(ctx context.Context, requests []subRequest) ([]transport.Reply, error) {
	replies, err := sendBatch(ctx, d.source, requests, transport.Foreground)
	switch {
	case transport.StatusOf(err) != http.StatusRequestEntityTooLarge:
		return replies, err
	case len(requests) == 1:
		return []transport.Reply{{Status: http.StatusRequestEntityTooLarge}}, nil
	default:
		return connector.InHalves(requests, func(half []subRequest) ([]transport.Reply, error) { return d.sendCommands(ctx, half) })
	}
}
