package fault

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"
)

// fault is one kind of failure.
type fault struct {
	name string
	// weight is how often it comes in a long run.
	weight int
	inject injection
}

// injection returns nil only once the runtime has met the fault.
type injection func(context.Context, dice) error

// A fault that stops tasks must be rare, or there would be little running for the others to hit.
const rare, common = 1, 4

// alone keeps the faults that share a lock from overlapping.
func alone(lock *sync.Mutex, inject injection) injection {
	return func(ctx context.Context, d dice) error {
		lock.Lock()
		defer lock.Unlock()
		return inject(ctx, d)
	}
}

func (r *round) catalog() []fault {
	source := r.sourceLink
	// A restart under a fast clock would leave a Shutdown event in the future, for the verdict to wait for.
	var server sync.Mutex
	return slices.Concat(source.faults("source"), r.route.faults(), []fault{
		{"source: body cut, in a whole reply", rare, source.brief(readsValues, func(d dice) answer {
			share := d.Float64()
			return altered(func(body []byte) []byte { return body[:int(share*float64(len(body)))] })
		})},
		{"source: WebException in a 200", common, source.spoil(readsValues, webException)},
		{"source: value with Errors in a 200", common, source.spoil(readsValues, valueError)},
		{"source: channel dropped", common, r.channels.drop},
		{"source: channel stalled", common, r.channels.stall},
		{"source: clock ahead", rare, alone(&server, r.skew(+1))},
		{"source: clock behind", rare, alone(&server, r.skew(-1))},
		{"source: restart", rare, alone(&server, r.restartSource)},
		{"runtime: full disk", rare, alone(new(sync.Mutex), r.fillDisk)},
	})
}

// batchFault is apart from the catalog, as only a task's start is sure to send a batch. Later ones depend on mirroring's pace.
func (r *round) batchFault() fault {
	return fault{"source: error in a 207", rare, r.sourceLink.spoil(isBatch, batchError)}
}

// faults are those that any server can have.
func (l *link) faults(side string) []fault {
	return []fault{
		{side + ": request dropped", common, l.brief(anyRequest, always(drop))},
		{side + ": request stalled", rare, l.brief(anyRequest, always(stall))},
		{side + ": 429", common, l.brief(anyRequest, always(refuse(http.StatusTooManyRequests)))},
		{side + ": 5xx", common, l.brief(anyRequest, serverError)},
		{side + ": body cut", common, l.brief(exchange, func(d dice) answer { return partly(d.Float64(), drop) })},
		{side + ": body stalled", rare, l.brief(exchange, func(d dice) answer { return partly(d.Float64(), stall) })},
	}
}

// longOutage outlasts all of a request's retries.
func longOutage(d dice) time.Duration { return d.between(8*time.Second, 12*time.Second) }

func always(a answer) func(dice) answer { return func(dice) answer { return a } }

func serverError(d dice) answer { return refuse(pick(d, 500, 502, 503, 504)) }

// brief mostly fails one request, and now and then lasts long enough to use up a request's retries.
func (l *link) brief(matches func(*http.Request) bool, choose func(dice) answer) injection {
	return func(ctx context.Context, d dice) error {
		t := &trap{matches: matches, answer: choose(d)}
		if d.oneIn(4) {
			t.lasts = d.between(0, 2*time.Second)
		}
		return l.spring(ctx, t)
	}
}

// skew steps the source's clock away from ours and from its interfaces', and back again.
func (r *round) skew(sign time.Duration) injection {
	return func(ctx context.Context, d dice) error {
		r.plant.PI.SetClockOffset(sign * d.between(2*time.Second, 2*time.Minute))
		defer r.plant.PI.SetClockOffset(0)
		readsClock := func(r *http.Request) bool { return r.URL.Path == "/piwebapi/dataservers" }
		return r.sourceLink.spring(ctx, &trap{matches: readsClock, answer: pass, lasts: d.between(time.Second, 3*time.Second)})
	}
}

func (r *round) restartSource(ctx context.Context, d dice) error {
	if err := until(ctx, func() bool { return len(r.channels.sockets()) > 0 }); err != nil {
		return err
	}
	down := d.between(time.Second, 3*time.Second)
	r.plant.PI.Restart(down)
	pause(ctx, down)
	return nil
}

var failedSave = regexp.MustCompile(`record progress: .*disk`)

// fillDisk tries again if no task was running, and so none had progress to save.
func (r *round) fillDisk(ctx context.Context, d dice) error {
	refuse := func(on bool) error {
		return r.process.whileServing(func(pid int) error { return refuseWrites(pid, on) })
	}
	for logged := r.process.log.length(); pause(ctx, time.Second); {
		if err := refuse(true); err != nil {
			return err
		}
		pause(ctx, d.between(time.Second, 2*time.Second))
		if err := refuse(false); err != nil || failedSave.MatchString(r.process.log.since(logged)) {
			return err
		}
	}
	return ctx.Err()
}
