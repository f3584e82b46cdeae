package spectest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

type subRequest struct {
	Method, Resource, Content string
	RequestTemplate           *struct{ Resource string }
}

type subReply struct {
	Status  int
	Content json.RawMessage
}

// batchParts unpacks a PI Web API batch. It leaves out a sub-request whose URL
// is taken whole from an earlier reply. A malformed batch yields what can be
// read of it; the check of the batch itself reports the rest.
func batchParts(batch exchange) (parts []exchange) {
	if !strings.EqualFold(strings.TrimSuffix(batch.url.Path, "/"), "/piwebapi/batch") {
		return nil
	}
	var (
		requests map[string]subRequest
		replies  map[string]subReply
	)
	_ = json.Unmarshal(batch.request.body, &requests)
	_ = json.Unmarshal(batch.reply.body, &replies)
	for id, request := range requests {
		resource, answers := request.Resource, []subReply{replies[id]}
		if request.RequestTemplate != nil {
			resource, answers = request.RequestTemplate.Resource, replies[id].expand()
		}
		if strings.HasPrefix(resource, "$") || strings.HasPrefix(resource, "{") {
			continue
		}
		target, err := url.Parse(resource)
		if err != nil {
			target = &url.URL{Path: resource} // reported as an unknown route
		}
		for _, answer := range answers {
			parts = append(parts, exchange{
				label:   fmt.Sprintf("batch part %q: ", id),
				method:  strings.ToUpper(request.Method),
				url:     target,
				request: message{mediaType: mediaJSON, body: []byte(request.Content), unchecked: strings.HasPrefix(request.Content, "$")},
				status:  answer.Status,
				reply:   answer.message(),
			})
		}
	}
	return parts
}

// expand returns the replies to a template, which runs once for each match.
func (r subReply) expand() []subReply {
	var content struct{ Items []subReply }
	if r.Status != http.StatusMultiStatus {
		return []subReply{r}
	}
	if json.Unmarshal(r.Content, &content) != nil || len(content.Items) == 0 {
		return []subReply{{}} // the request is still to be checked
	}
	return content.Items
}

func (r subReply) message() message {
	m := message{mediaType: mediaJSON, body: r.Content}
	if content := string(r.Content); content == "null" || content == `""` {
		m.body = nil
	}
	// A failure may be told in plain text.
	m.unchecked = r.Status >= http.StatusBadRequest && strings.HasPrefix(string(r.Content), `"`)
	return m
}
