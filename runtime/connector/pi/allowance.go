package pi

import (
	"sync"
	"time"
)

const (
	// valuesPerRead stays under the default cap of 150,000, and keeps a reply near 5 MB.
	valuesPerRead = 50_000
	// loweredFor keeps one passing refusal from shrinking reads for good.
	loweredFor = 15 * time.Minute
)

// allowance is how many values a read may ask for. It shrinks when the server turns out to have a lower cap.
type allowance struct {
	mu      sync.Mutex
	lowered int
	until   time.Time
}

func (a *allowance) values() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.until) {
		return a.lowered
	}
	return valuesPerRead
}

func (a *allowance) lower(values int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); values < a.lowered || !now.Before(a.until) {
		a.lowered, a.until = values, now.Add(loweredFor)
	}
}
