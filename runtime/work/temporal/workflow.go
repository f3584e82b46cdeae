package temporal

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	beatEvery        = 2 * time.Second
	heartbeatTimeout = 8 * time.Second
	// dispatchTimeout is shorter: moving the dispatcher stops no work, and its next attempt can go to a node that is frozen.
	dispatchTimeout = 5 * time.Second
	retryAfter      = time.Second
	// callPatience is for one call to Temporal or the store.
	callPatience = 10 * time.Second
	forever      = 50 * 365 * 24 * time.Hour
)

// workflowName has a version since running workflows outlive upgrades. If keep ever issues other commands,
// that is a workflow of another name, and this one stays registered beside it.
const workflowName = "tagsync.keep.v1"

// The activities.
const (
	presenceActivity = "presence"
	dispatchActivity = "dispatch"
	unitActivity     = "unit"
	callActivity     = "call"
)

// keep is the only workflow. It tries one activity until that succeeds. Neither heartbeats
// nor retries are events, so its history is the same few after months as after a second.
func keep(ctx workflow.Context, name, id string) error {
	timeout := heartbeatTimeout
	if name == dispatchActivity {
		timeout = dispatchTimeout
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: forever, HeartbeatTimeout: timeout,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: retryAfter, BackoffCoefficient: 1},
	}), name, id).Get(ctx, nil)
}

// errInterrupted is the only failure that Temporal is told of. Another's text could hold a tag's name or value.
var errInterrupted = errors.New("interrupted; the node's log has any cause")

// name is that of a workflow or a task queue. Several clusters can share a namespace.
func (r *Runner) name(kind, id string) string { return "tagsync/" + r.StoreID + "/" + kind + "/" + id }

func (r *Runner) queueOf(nodeID string) string { return r.name("node", nodeID) }

// everyNode is the id of the dispatcher, and of the queue that all nodes poll for it.
const everyNode = "all"

// start has a node run an activity, unless that has been asked for already.
func (r *Runner) start(ctx context.Context, nodeID, name, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	_, err := r.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: r.name(name, id), TaskQueue: r.queueOf(nodeID), WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflowName, name, id)
	return err
}

// terminate ends a workflow whose node may never finish it.
func (r *Runner) terminate(ctx context.Context, name, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	if err := r.client.TerminateWorkflow(ctx, r.name(name, id), "", "no longer needed"); !notFound(err) {
		return err
	}
	return nil
}

// presence reports whether Temporal knows of a node, and whether its heartbeats arrive.
func (r *Runner) presence(ctx context.Context, nodeID string) (known, alive bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	described, err := r.client.WorkflowService().DescribeWorkflowExecution(ctx, &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: r.namespace(), Execution: &common.WorkflowExecution{WorkflowId: r.name(presenceActivity, nodeID)},
	})
	if notFound(err) {
		return false, false, nil
	}
	for _, pending := range described.GetPendingActivities() {
		// An attempt can be handed to a poll that the node made before it froze.
		var beating int32
		_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &beating) // there may be none
		alive = pending.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && beating == pending.GetAttempt()
	}
	return err == nil, alive, err
}

// beat sends an activity's heartbeats until ctx ends or Temporal has given the attempt up, and tells heard of each.
// The SDK's own would end the activity at the first that fails. None is sent while the node cannot reach
// the store, as it is then of no use.
func (r *Runner) beat(ctx context.Context, attempt activity.Info, heard func(error)) {
	for pause := time.Duration(0); wait.Sleep(ctx, pause) == nil; {
		if pause = attendEvery; time.Now().After(r.Member.VouchedUntil()) {
			continue
		}
		call, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		err := r.client.RecordActivityHeartbeat(call, attempt.TaskToken, attempt.Attempt)
		// The token names the namespace by an id, which is gone for good once Temporal has lost its database.
		_, orphaned := errors.AsType[*serviceerror.NamespaceNotFound](err)
		if cancel(); orphaned || notFound(err) || sdk.IsCanceledError(err) || ctx.Err() != nil {
			return
		}
		heard(err)
		pause = beatEvery
	}
}

// beating runs an activity's body, whose context ends with ctx or with the attempt. accepted closes at its first heartbeat that Temporal takes.
func (r *Runner) beating(ctx context.Context, attempt activity.Info, body func(ctx context.Context, accepted <-chan struct{}) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	accepted := make(chan struct{})
	accept := sync.OnceFunc(func() { close(accepted) })
	go func() {
		defer cancel()
		r.beat(ctx, attempt, func(err error) {
			if err == nil {
				accept()
			}
		})
	}()
	return body(ctx, accepted)
}

func notFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}
