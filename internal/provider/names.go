package provider

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ownerWait is how long a plan waits to hear that a name is this state's own. Terraform
// reads a resource that it will destroy in no fixed order with the one that takes its name.
const ownerWait = 2 * time.Second

type resourceName struct {
	kind   api.Kind
	folded string
}

func nameKey(kind api.Kind, name string) resourceName { return resourceName{kind, series.Fold(name)} }

// own notes that Terraform's state has a resource, so that the same run may give its name to another.
func (s *session) own(kind api.Kind, name string) { s.owned.Store(nameKey(kind, name), nil) }

// owns reports whether Terraform's state has a resource, as far as this phase can tell.
func (s *session) owns(ctx context.Context, kind api.Kind, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, ownerWait)
	defer cancel()
	return client.Poll(ctx, func() (bool, error) {
		_, owned := s.owned.Load(nameKey(kind, name))
		return owned, nil
	}) == nil
}

// checkName refuses at plan time a new name that the apply would refuse.
func (m *managed[S, Status]) checkName(ctx context.Context, p planning[S]) error {
	kind, name := p.config.value.Kind(), p.config.value.ResourceName()
	if name == "" || series.Fold(name) == series.Fold(p.stored) {
		return nil
	}
	// Terraform plans a replacement twice: as an update, and then as a creation.
	renames := p.stored != ""
	if renamed, twice := m.session.claimed.Swap(nameKey(kind, name), renames); twice && (renames || !renamed.(bool)) {
		return api.Errorf(api.Invalid, api.Path{"name"}, "another %s in this configuration is named %q too, ignoring case; give each its own name", kind, name)
	}
	_, err := m.in(p.runtime).Get(ctx, name)
	switch {
	case api.Is(err, api.NotFound):
		return nil
	case err != nil || m.session.owns(ctx, kind, name):
		return errors.Join(err, ctx.Err())
	default:
		return api.NameTaken(kind, name)
	}
}
