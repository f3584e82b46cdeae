package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	actiontimeouts "github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	actionschema "github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	timeoutsBlock = "timeouts"
	timeoutsDoc   = "Limits on how long each operation may take. Default: those below."

	usualTimeout = 20 * time.Minute
	// longTimeout is for work that grows with the plant. A request that stalls is given up long before.
	longTimeout = 12 * time.Hour
)

// The operations that have a timeout.
const (
	opCreate = "create"
	opRead   = "read"
	opUpdate = "update"
	opDelete = "delete"
	opInvoke = "invoke"
)

func timeoutDoc(what string, fallback time.Duration) string {
	return fmt.Sprintf("How long %s may take, with its unit, such as 90s, 30m or 2h. Default: %s.", what, shortDuration(fallback))
}

func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func resourceTimeouts(ctx context.Context, write time.Duration) map[string]schema.Block {
	block := timeouts.Block(ctx, timeouts.Opts{
		Create: true, CreateDescription: timeoutDoc("creating", write), Read: true, ReadDescription: timeoutDoc("a refresh", usualTimeout),
		Update: true, UpdateDescription: timeoutDoc("an update", write), Delete: true, DeleteDescription: timeoutDoc("destroying", usualTimeout),
	}).(schema.SingleNestedBlock)
	block.MarkdownDescription = timeoutsDoc
	return map[string]schema.Block{timeoutsBlock: block}
}

func actionTimeouts(ctx context.Context) map[string]actionschema.Block {
	block := actiontimeouts.BlockWithOpts(ctx, actiontimeouts.Opts{InvokeDescription: timeoutDoc("the action", longTimeout)}).(actionschema.SingleNestedBlock)
	block.MarkdownDescription = timeoutsDoc
	return map[string]actionschema.Block{timeoutsBlock: block}
}

// within bounds an operation by an object's timeouts block. The context's cause says which limit ran out.
func within(ctx context.Context, object tftypes.Value, operation string, limit time.Duration) (context.Context, context.CancelFunc) {
	if text, set := decode[map[string]string](attribute(object, timeoutsBlock)).value[operation]; set && text != "" {
		limit, _ = time.ParseDuration(text) // the block's validator has checked it
	}
	return context.WithTimeoutCause(ctx, limit, stopped{api.Path{timeoutsBlock, operation}, "it was not done within " + shortDuration(limit)})
}

// stopped is an operation that was cut short on Terraform's side.
type stopped struct {
	at     api.Path
	reason string
}

func (s stopped) Error() string { return s.reason }

// explain replaces the error of an operation whose context has ended by one that says why, and what comes next.
func explain(ctx context.Context, err error, next string) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	cause, timedOut := errors.AsType[stopped](context.Cause(ctx))
	if !timedOut {
		return stopped{nil, "it was interrupted. " + next}
	}
	cause.reason += "; " + cause.at.String() + " sets that limit. " + next
	return cause
}
