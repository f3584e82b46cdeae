package fault

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// tally counts the faults that have hit, by kind.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(kind string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[kind]++
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "%5d  %s\n", t.counts[kind], kind)
		total += t.counts[kind]
	}
	return fmt.Sprintf("%s%5d  in all", &text, total)
}
