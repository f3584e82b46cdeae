package cdf

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

var _ connector.Prober = (*Destination)(nil)

// grant is one member of a capability: an ACL, which has actions, or the projectScope beside it.
type grant struct {
	Actions     []string
	AllProjects *struct{}
	Projects    []string
}

// Probe implements connector.Prober.
func (d *Destination) Probe(ctx context.Context) (api.ServerFacts, error) {
	if err := d.Connect(ctx); err != nil {
		return api.ServerFacts{}, err
	}
	var token struct {
		Subject      string
		Capabilities []map[string]grant
	}
	if err := d.call(ctx, d.request(http.MethodGet, "/token/inspect"), &token); err != nil {
		return api.ServerFacts{}, fmt.Errorf("read the client's capabilities: %w", err)
	}
	rights := []string{}
	for _, capability := range token.Capabilities {
		scope, scoped := capability["projectScope"]
		if scoped && scope.AllProjects == nil && !slices.ContainsFunc(scope.Projects, func(p string) bool { return strings.EqualFold(p, d.project) }) {
			continue
		}
		for acl, g := range capability {
			for _, action := range g.Actions {
				rights = append(rights, acl+":"+action)
			}
		}
	}
	slices.Sort(rights)
	write := "timeSeriesAcl:WRITE"
	if d.space != nil {
		write = "dataModelInstancesAcl:WRITE"
	}
	return api.ServerFacts{Identity: token.Subject, CanRead: new(true), CanWrite: new(slices.Contains(rights, write)), Rights: slices.Compact(rights)}, nil
}
