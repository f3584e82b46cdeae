package system

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/windows/svc"
)

// Run runs serve as the service's process, or in the foreground if the service manager did not start this one.
func Run(ctx context.Context, serve func(ctx context.Context, ready func()) error) error {
	if managed, err := svc.IsWindowsService(); err != nil {
		return err
	} else if !managed {
		return serve(ctx, func() {})
	}
	// Windows signals a user's logoff to services too, so only the manager may stop this one.
	h := &handler{serve: serve}
	err := svc.Run(name, h)
	return errors.Join(err, h.err)
}

type handler struct {
	serve func(ctx context.Context, ready func()) error
	err   error
}

// Execute implements svc.Handler. A failure exits with a code, so that the manager starts the service again.
func (h *handler) Execute(_ []string, requests <-chan svc.ChangeRequest, report chan<- svc.Status) (ownCode bool, code uint32) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ready, ended := make(chan struct{}, 1), make(chan error, 1)
	go func() { ended <- h.serve(ctx, func() { ready <- struct{}{} }) }()

	// A start or a stop must show progress within this time, or the manager gives up on it.
	const waitHint = 30_000
	status, ticks := svc.Status{State: svc.StartPending, WaitHint: waitHint}, time.Tick(5*time.Second)
	for {
		report <- status
		select {
		case <-ready:
			status = svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown}
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.PreShutdown {
				status = svc.Status{State: svc.StopPending, WaitHint: waitHint}
				stop()
			}
		case <-ticks:
			if status.State != svc.Running {
				status.CheckPoint++
			}
		case h.err = <-ended:
			if h.err != nil {
				return true, 1
			}
			return false, 0
		}
	}
}
