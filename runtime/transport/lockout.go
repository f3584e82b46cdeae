package transport

import (
	"context"
	"sync"
	"time"
)

const (
	refusalsToStop = 2
	firstProbe     = 5 * time.Minute
	// Windows forgets failed logins only after a quiet spell, 30 minutes by default.
	laterProbes = 35 * time.Minute
)

// Lockout keeps a refused login from being repeated until the account locks.
// Until the server has accepted the login, requests go one at a time.
type Lockout struct {
	turn chan struct{}

	mu        sync.Mutex
	accepted  bool
	refusals  int
	last      *LoginError
	nextProbe time.Time
}

// NewLockout returns one for a login that has not been tried.
func NewLockout() *Lockout { return &Lockout{turn: make(chan struct{}, 1)} }

// Attempt makes a login that is not HTTP, unless that has been stopped. login says whether its error is a refusal.
func (l *Lockout) Attempt(ctx context.Context, login func() (refused *LoginError, err error)) error {
	report, err := l.enter(ctx, ctx.Err)
	if err != nil {
		return err
	}
	refused, err := login()
	report(verdict{accepted: err == nil, refused: refused})
	return err
}

// verdict is what a request showed about the login. The zero value is "nothing".
type verdict struct {
	accepted bool
	refused  *LoginError
}

// enter waits until a request may be sent. The caller reports its verdict once.
// pace runs last, or the requests that queued for a turn would leave in one burst.
func (l *Lockout) enter(ctx context.Context, pace func() error) (report func(verdict), err error) {
	for {
		alone, err := l.queue(ctx)
		if err != nil {
			return nil, err
		}
		report := func(v verdict) {
			if l.record(v, alone); alone {
				<-l.turn
			}
		}
		if err := pace(); err != nil {
			report(verdict{})
			return nil, err
		}
		// The login may have been refused during the wait.
		if accepted, _ := l.state(); accepted || alone {
			return report, nil
		}
	}
}

// queue takes the turn, unless the login is accepted.
func (l *Lockout) queue(ctx context.Context) (alone bool, err error) {
	if accepted, _ := l.state(); accepted {
		return false, nil
	}
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	accepted, stopped := l.state()
	if accepted || stopped != nil {
		<-l.turn
		return false, stopped
	}
	return true, nil
}

func (l *Lockout) state() (accepted bool, stopped error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.nextProbe) {
		stopped = &LoginError{Detail: l.last.Detail, Suspect: l.last.Suspect, NextTry: l.nextProbe}
	}
	return l.accepted, stopped
}

// record ignores what requests that were already under way add after the first refusal.
func (l *Lockout) record(v verdict, alone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case v.accepted && alone:
		l.accepted, l.refusals = true, 0
	case v.refused != nil && (alone || l.accepted):
		l.accepted, l.last = false, v.refused
		if l.refusals++; l.refusals == refusalsToStop {
			l.nextProbe = time.Now().Add(firstProbe)
		} else if l.refusals > refusalsToStop {
			l.nextProbe = time.Now().Add(laterProbes)
		}
	}
}
