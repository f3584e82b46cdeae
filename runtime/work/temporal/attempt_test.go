package temporal

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// forgetful is a Temporal that has given every attempt up, and is slow to say so.
type forgetful struct {
	client.Client
	answer error
}

func (f forgetful) RecordActivityHeartbeat(ctx context.Context, _ []byte, _ ...any) error {
	_ = wait.Sleep(ctx, 300*time.Millisecond) // it answers either way
	return f.answer
}

func TestAnAttemptThatWasGivenUpEndsAndDeposesNoDispatcher(t *testing.T) {
	for name, answer := range map[string]error{
		"it waited in a frozen node":     serviceerror.NewNotFound("the attempt has timed out"),
		"Temporal has lost its database": serviceerror.NewNamespaceNotFound("an id"),
	} {
		t.Run(name, func(t *testing.T) { attemptOn(t, forgetful{answer: answer}) })
	}
}

func attemptOn(t *testing.T, server forgetful) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Shared(postgres.Database(t), "woken")
	must(err)
	defer func() { must(st.Close()) }()
	must(st.Prepare(t.Context()))
	member := st.Member()
	must(member.Enrol(t.Context(), func([]store.Node) (store.Node, error) { return store.Node{}, nil }))

	r := &Runner{Config: Config{Member: member, Log: slog.New(slog.DiscardHandler)}, client: server}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- r.dispatchIfCurrent(ctx, activity.Info{}) }()
	for err == nil {
		must(member.Attend(ctx, store.Node{}, func([]store.Placement) {}))
		select {
		case err = <-ended:
		case <-time.After(attendEvery):
		}
	}
	state, err := member.Dispatch(ctx)
	if must(err); state.Term != 0 {
		t.Errorf("it has begun term %d", state.Term)
	}
}

// The attempt that follows a dead dispatcher's can be handed to a node that is frozen, and must time out too.
func TestTwoLostAttemptsOfTheDispatcherLeaveTimeToResumeWithin20Seconds(t *testing.T) {
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	var timeout time.Duration
	env.RegisterActivityWithOptions(func(ctx context.Context, _ string) error {
		timeout = activity.GetInfo(ctx).HeartbeatTimeout
		return nil
	}, activity.RegisterOptions{Name: dispatchActivity})
	env.ExecuteWorkflow(keep, dispatchActivity, everyNode)
	if gap := 2*(timeout+retryAfter) + 2*rollEvery; timeout < 2*beatEvery || gap > 15*time.Second {
		t.Errorf("with a timeout of %v, work starts to move only after %v", timeout, gap)
	}
}
