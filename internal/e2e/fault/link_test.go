package fault

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

// link is the network between the runtime and one server.
type link struct {
	mu    sync.Mutex
	traps []*trap
}

// trap takes the requests that it matches away from the server.
type trap struct {
	matches func(*http.Request) bool
	answer  answer
	// lasts is how long it stays after its first catch, and ends when that is over.
	lasts time.Duration
	ends  time.Time
}

// answer stands in for a server, which it may call.
type answer func(w http.ResponseWriter, r *http.Request, server http.Handler)

func newLink(host *plant.Host, server http.Handler) *link {
	l := new(link)
	host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if t := l.catch(r); t != nil {
			t.answer(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	return l
}

// thin delays a request by its size, though well short of the runtime's timeout.
func thin(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(min(time.Duration(r.ContentLength)*50*time.Microsecond, 600*time.Millisecond))
		server.ServeHTTP(w, r)
	})
}

func (l *link) catch(r *http.Request) *trap {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.traps {
		if t.spent() || !t.matches(r) {
			continue
		}
		if t.ends.IsZero() {
			t.ends = time.Now().Add(t.lasts)
		}
		return t
	}
	return nil
}

func (t *trap) spent() bool { return !t.ends.IsZero() && !time.Now().Before(t.ends) }

// set lays a trap, and returns the function that takes it away.
func (l *link) set(t *trap) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.traps = append(l.traps, t)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.traps = slices.DeleteFunc(l.traps, func(other *trap) bool { return other == t })
	}
}

func (l *link) armed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.traps) > 0
}

// spring returns once the trap has caught a request, and is spent.
func (l *link) spring(ctx context.Context, t *trap) error {
	defer l.set(t)()
	return until(ctx, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return t.spent()
	})
}
