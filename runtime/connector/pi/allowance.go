package pi

import (
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	// valuesPerRead stays under the default cap of 150,000, and keeps a reply near 5 MB.
	valuesPerRead = 50_000
	// loweredFor keeps one passing refusal from shrinking reads for good.
	loweredFor = 15 * time.Minute

	// Under a byte cap, the reads under way together take about thinSeconds, if replies are not compressed.
	thinSeconds   = 5
	bytesPerValue = 110
	// Below fewestValues, a request's own bytes would take much of the link.
	fewestValues = 400
)

// readsFor returns how large and how many the reads may be on an endpoint's link.
func readsFor(load api.Load) (values, requests int) {
	if load.BytesPerSecond == 0 {
		return valuesPerRead, load.Concurrency
	}
	inAll := max(fewestValues, load.BytesPerSecond/bytesPerValue*thinSeconds)
	requests = max(1, min(load.Concurrency, inAll/(2*fewestValues)))
	return min(valuesPerRead, inAll/requests), requests
}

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

// roundBelow returns the next of 1, 2, 5, 10, 20 and so on under n, since administrators choose round caps.
func roundBelow(n int) (round int) {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if digit*power >= n {
				return round
			}
			round = digit * power
		}
	}
}
