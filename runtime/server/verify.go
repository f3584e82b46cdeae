package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

const updateEvery = 250 * time.Millisecond

// verify answers with a line of JSON for each api.VerifyUpdate, since it can take hours.
func verify(routes huma.API, c *control.Control) {
	huma.Register(routes, operation("verify", http.MethodPost, api.RouteVerify, api.RolePlan), func(_ context.Context, in *body[api.Selection]) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(reply huma.Context) {
			reply.SetHeader("Content-Type", "application/x-ndjson")
			send := func(update api.VerifyUpdate) {
				_ = json.NewEncoder(reply.BodyWriter()).Encode(update) // a caller that has gone also ends the context
				if flusher, ok := reply.BodyWriter().(http.Flusher); ok {
					flusher.Flush()
				}
			}
			last := time.Now()
			result, err := c.Verify(reply.Context(), in.Body, func(done float64) {
				if time.Since(last) >= updateEvery {
					last = time.Now()
					send(api.VerifyUpdate{Done: done})
				}
			})
			if err != nil {
				send(api.VerifyUpdate{Error: api.AsError(err)})
			} else {
				send(api.VerifyUpdate{Done: 1, Result: &result})
			}
		}}, nil
	})
}
