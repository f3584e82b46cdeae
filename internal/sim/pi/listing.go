package pi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	listingLifetime = 5 * time.Minute
	maxListings     = 32
)

// listingCache remembers which points a filter found, so that paging through a
// million of them filters and sorts once.
type listingCache struct {
	mu      sync.Mutex
	ids     map[string][]int32
	expires time.Time
}

func (c *listingCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids = nil
}

func (c *listingCache) get(filter string, list func() []int32) []int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ids == nil || len(c.ids) > maxListings || time.Now().After(c.expires) {
		c.ids, c.expires = map[string][]int32{}, time.Now().Add(listingLifetime)
	}
	ids, ok := c.ids[filter]
	if !ok {
		ids = list()
		c.ids[filter] = ids
	}
	return ids
}

// list returns the ids of the matching points, in ordinal order of their upper-cased names.
func (a *archive) list(match func(*point) bool) []int32 {
	type entry struct {
		key string
		id  int32
	}
	var stored []entry
	for key, points := range a.byName {
		for _, p := range points {
			if match(p) {
				stored = append(stored, entry{key, p.id})
			}
		}
	}
	slices.SortFunc(stored, func(x, y entry) int { return cmp.Or(strings.Compare(x.key, y.key), cmp.Compare(x.id, y.id)) })

	// Generated points come in order already, and are merged in.
	var ids []int32
	var p point
	for n := int32(1); n <= a.generated; n++ {
		if p = generatedPoint(n); !a.virtual(p.id) || !match(&p) {
			continue
		}
		for ; len(stored) > 0 && stored[0].key < p.name; stored = stored[1:] {
			ids = append(ids, stored[0].id)
		}
		ids = append(ids, p.id)
	}
	for _, e := range stored {
		ids = append(ids, e.id)
	}
	if a.quirks.has(unorderedPoints) {
		slices.SortFunc(ids, func(x, y int32) int { return cmp.Compare(scramble(uint64(x)), scramble(uint64(y))) })
	}
	return ids
}

var maskToken = regexp.MustCompile(`(?s)\\.|\[!?[^\]!][^\]]*\]|.`)

// compileMask turns a mask with PI's wildcards into a test of whole names. An empty mask matches all.
func (a *archive) compileMask(mask string) (func(string) bool, error) {
	if mask == "" || mask == "*" {
		return func(string) bool { return true }, nil
	}
	flags := "(?is)"
	if a.quirks.has(caseSensitiveNames) {
		flags = "(?s)"
	}
	pattern, err := regexp.Compile(flags + "^" + maskToken.ReplaceAllStringFunc(mask, a.translateMaskToken) + "$")
	if err != nil {
		return nil, badRequest("The mask '%s' is not valid.", mask)
	}
	return pattern.MatchString, nil
}

func (a *archive) translateMaskToken(token string) string {
	switch {
	case token == "*":
		return ".*"
	case token == "?":
		return "."
	case len(token) > 1 && token[0] == '\\':
		return regexp.QuoteMeta(token[1:])
	case len(token) > 1 && token[0] == '[' && !a.quirks.has(noMaskSets):
		members := token[1 : len(token)-1]
		if excluded, ok := strings.CutPrefix(members, "!"); ok {
			return "[^" + regexp.QuoteMeta(excluded) + "]"
		}
		return "[" + regexp.QuoteMeta(members) + "]"
	}
	return regexp.QuoteMeta(token)
}
