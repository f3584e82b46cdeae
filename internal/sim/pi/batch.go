package pi

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// batchFlushLength is how much of a batch's reply may wait in memory. Nothing caps the whole.
const batchFlushLength = 256 << 10

type subRequest struct {
	Method, Resource, Content string
	RequestTemplate           *struct{ Resource string }
	Parameters                []string
	ParentIDs                 []string
	Headers                   map[string]string
}

// batchRun is a batch in progress.
type batchRun struct {
	*call
	entries  map[string]subRequest
	statuses map[string]int
	// parents holds the replies that JSONPaths can refer to.
	parents map[string]any
	// scratch is the reply buffer that the sub-requests share.
	scratch *[]byte
}

func (c *call) batch() {
	var requests map[string]subRequest
	if err := json.Unmarshal(c.body, &requests); err != nil || len(requests) == 0 {
		c.fail(badRequest("The request body must be an object of one or more requests, each with its Content as a string."))
		return
	}
	order, isParent, err := orderBatch(requests)
	if err != nil {
		c.fail(err)
		return
	}
	run := batchRun{call: c, entries: requests, statuses: map[string]int{}, parents: map[string]any{}, scratch: buffers.Get().(*[]byte)}
	defer buffers.Put(run.scratch)

	c.sendText(http.StatusMultiStatus, jsonType, "{")
	for i, id := range order {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(appendString(c.out, id), ':')
		start := len(c.out)
		run.statuses[id] = run.appendReply(requests[id])
		if isParent[id] {
			run.parents[id] = decodeTree(c.out[start:])
		}
		if len(c.out) > batchFlushLength {
			c.flush()
		}
	}
	c.out = append(c.out, '}')
}

// orderBatch puts parents before their children. Otherwise it goes against the
// order of the ids, so that a client which leaves out ParentIds finds out.
func orderBatch(requests map[string]subRequest) (order []string, isParent map[string]bool, err error) {
	isParent = map[string]bool{}
	finished := map[string]bool{}
	var visit func(id string) error
	visit = func(id string) error {
		r, exists := requests[id]
		switch done, seen := finished[id]; {
		case done:
			return nil
		case seen:
			return badRequest("The ParentIds of '%s' form a cycle.", id)
		case !exists:
			return badRequest("The ParentId '%s' is not in the batch.", id)
		case r.Method == "" || (r.Resource == "") == (r.RequestTemplate == nil):
			return badRequest("Request '%s' needs a Method, and either a Resource or a RequestTemplate.", id)
		}
		finished[id] = false
		for _, parent := range r.ParentIDs {
			isParent[parent] = true
			if err := visit(parent); err != nil {
				return err
			}
		}
		finished[id], order = true, append(order, id)
		return nil
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(requests))) {
		if err := visit(id); err != nil {
			return nil, nil, err
		}
	}
	return order, isParent, nil
}

// appendReply runs one entry of the batch and returns its status.
func (b *batchRun) appendReply(r subRequest) int {
	failed := slices.DeleteFunc(slices.Clone(r.ParentIDs), func(id string) bool { return b.statuses[id] < http.StatusMultipleChoices })
	if len(failed) > 0 {
		return b.appendRefusal(failure(http.StatusConflict, "The following ParentIds did not complete successfully: %s.", strings.Join(failed, ", ")))
	}
	expanded, err := b.expand(r)
	if err != nil {
		return b.appendRefusal(err)
	}
	if r.RequestTemplate == nil {
		return b.appendSubReply(expanded[0])
	}
	b.out = fmt.Appendf(b.out, `{"Status":%d,"Headers":{},"Content":{"Total":%d,"Items":[`, http.StatusMultiStatus, len(expanded))
	for _, r := range expanded {
		b.appendSubReply(r)
		b.out = append(b.out, ',')
	}
	b.out = append(closeWith(b.out, ']'), "}}"...)
	return http.StatusMultiStatus
}

// appendRefusal answers an entry that never ran. Its Content is a plain string.
func (b *batchRun) appendRefusal(err error) int {
	b.out = appendJSON(b.out, object{{"Status", statusOf(err)}, {"Headers", object{}}, {"Content", err.Error()}}, nil)
	return statusOf(err)
}

// expand resolves an entry's JSONPaths into one request, or for a template into one per match.
func (b *batchRun) expand(r subRequest) ([]subRequest, error) {
	if r.RequestTemplate != nil {
		r.Resource = r.RequestTemplate.Resource
	}
	paths := r.Parameters
	if strings.HasPrefix(r.Resource, "$") {
		paths, r.Resource = append(slices.Clone(paths), r.Resource), placeholder(len(paths))
	}
	if len(paths) == 0 {
		return []subRequest{r}, nil
	}
	visible := map[string]any{}
	b.collectAncestors(r, visible)
	count, matches := 1, make([][]string, len(paths))
	for i, path := range paths {
		var err error
		if matches[i], err = selectPath(visible, path); err != nil {
			return nil, err
		}
		switch n := len(matches[i]); {
		case n == 0:
			return nil, badRequest("Some JSON paths did not select any tokens: %s.", path)
		case n > 1 && (r.RequestTemplate == nil || (count > 1 && n != count)):
			return nil, badRequest("The JSON path %s selected %d tokens where %d were expected.", path, n, count)
		default:
			count = max(count, n)
		}
	}
	expanded := make([]subRequest, count)
	for n := range expanded {
		var pairs []string
		for i, tokens := range matches {
			pairs = append(pairs, placeholder(i), tokens[min(n, len(tokens)-1)])
		}
		fill := strings.NewReplacer(pairs...).Replace
		expanded[n] = subRequest{Method: r.Method, Resource: fill(r.Resource), Content: fill(r.Content), Headers: r.Headers}
	}
	return expanded, nil
}

// collectAncestors gathers the replies that r may refer to: only they are sure to have come first.
func (b *batchRun) collectAncestors(r subRequest, into map[string]any) {
	for _, id := range r.ParentIDs {
		if _, seen := into[id]; !seen {
			into[id] = b.parents[id]
			b.collectAncestors(b.entries[id], into)
		}
	}
}

func placeholder(i int) string { return fmt.Sprintf("{%d}", i) }

func (b *batchRun) appendSubReply(r subRequest) int {
	target, err := url.Parse(r.Resource)
	if err != nil || target.Host == "" || !target.IsAbs() {
		return b.appendRefusal(badRequest("The Resource '%s' is not an absolute URL.", r.Resource))
	}
	sub := &call{
		Server: b.Server, caller: b.caller, method: strings.ToUpper(r.Method), url: target,
		header: http.Header{}, body: []byte(r.Content), out: (*b.scratch)[:0],
	}
	for name, value := range r.Headers {
		sub.header.Set(name, value)
	}
	sub.count()
	if b.quirks.has(batchCountsOnce) || sub.withinRate() {
		sub.dispatch()
	}
	*b.scratch = sub.out
	b.unpaced += sub.unpaced

	headers := slices.DeleteFunc(object{{"Content-Type", sub.contentType}, {"Location", sub.location}}, func(m member) bool { return m.value == "" })
	b.out = appendJSON(fmt.Appendf(b.out, `{"Status":%d,"Headers":`, sub.status), headers, nil)
	switch sub.contentType {
	case "":
	case jsonType:
		b.out = append(append(b.out, `,"Content":`...), sub.out...)
	default:
		b.out = appendString(append(b.out, `,"Content":`...), string(sub.out))
	}
	b.out = append(b.out, '}')
	return sub.status
}
