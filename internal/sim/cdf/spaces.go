package cdf

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

const maxSpaces = 100

var (
	spaceForm      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,41}[a-zA-Z0-9]?$`)
	reservedSpaces = []string{"space", "cdf", "dms", "pg3", "shared", "system", "node", "edge"}
)

type spaceName struct {
	Space string `json:"space"`
}

type spaceFields struct {
	spaceName
	Name        *string `json:"name,omitempty"`
	Description *string `json:"description,omitempty"`
}

type space struct {
	spaceFields
	CreatedTime     int64 `json:"createdTime"`
	LastUpdatedTime int64 `json:"lastUpdatedTime"`
	IsGlobal        bool  `json:"isGlobal"`
}

func checkSpace(name string) error {
	if !spaceForm.MatchString(name) || slices.Contains(reservedSpaces, name) {
		return fmt.Errorf("%q is not a valid space", name)
	}
	return nil
}

func upsertSpaces(p *project, r *request) (reply, error) {
	sent, err := decodeItems[spaceFields](r, maxSpaces)
	for _, s := range sent {
		err = cmp.Or(err, checkSpace(s.Space), checkLength("name", s.Name, 255), checkLength("description", s.Description, 1024))
	}
	if err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	var out items[space]
	for _, s := range sent {
		now := r.now.UnixMilli()
		p.spaces[s.Space] = space{spaceFields: s, CreatedTime: cmp.Or(p.spaces[s.Space].CreatedTime, now), LastUpdatedTime: now}
		out.Items = append(out.Items, p.spaces[s.Space])
	}
	return jsonReply(http.StatusOK, out), nil
}

func retrieveSpaces(p *project, r *request) (reply, error) {
	sent, err := decodeItems[spaceName](r, maxSpaces)
	if err != nil {
		return reply{}, err
	}
	p.lock()
	defer p.unlock()
	out := items[space]{Items: []space{}}
	for _, name := range sent {
		if s, ok := p.spaces[name.Space]; ok {
			out.Items = append(out.Items, s)
		} else if p.quirks[unknownNodesRefused] {
			return reply{}, badRequest("Spaces not found: %s", name.Space)
		}
	}
	return jsonReply(http.StatusOK, out), nil
}
