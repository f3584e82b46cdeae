package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	// pinLifetime is how long a saved plan can wait for approval.
	pinLifetime = 14 * 24 * time.Hour
	// A pin that nothing ties to one plan would be served to later plans too, so it ages quickly.
	anonymousPinLifetime = 10 * time.Minute
)

var errPlanAgain = api.Errorf(api.Conflict, nil,
	"the runtime does not have the reviewed changes for these settings: the plan is over 14 days old or already applied, or the pattern or an endpoint has changed since. Nothing was written; plan again")

// Preview returns what a pattern would do. It writes to no endpoint.
func (c *Control) Preview(ctx context.Context, request api.PreviewRequest) (api.Preview, error) {
	if err := request.Validate().Err(); err != nil {
		return api.Preview{}, err
	}
	p, pin := request.Pattern, request.Pin
	l, err := c.link(ctx, p, request.Endpoints)
	if err != nil {
		return api.Preview{}, err
	}
	subject := l.subject(p)
	if pin != nil && !pin.Renew {
		preview, err := c.Store.Pinned(ctx, api.Hash(subject, pin.Nonce))
		if !errors.Is(err, store.ErrNotFound) {
			return preview, err
		}
		if pin.Require {
			return preview, errPlanAgain
		}
	}
	ownerID, err := c.patterns.OwnerID(ctx, cmp.Or(request.Stored, p.Name))
	if err != nil {
		return api.Preview{}, err
	}
	run, err := c.tagRun(ctx, l, p, ownerID, "")
	if err != nil {
		return api.Preview{}, err
	}
	preview, batches, err := run.Preview(ctx, api.Reviewed)
	if err != nil || pin == nil {
		return preview, err
	}
	if err := p.Guard(preview.Changes, api.Reviewed); err != nil {
		return api.Preview{}, err
	}

	preview.Changes.Digest = subject
	for _, batch := range batches {
		preview.Changes.Digest = api.Hash(preview.Changes.Digest, batch)
	}
	lifetime := pinLifetime
	if pin.Nonce == "" && !pin.Renew {
		lifetime = anonymousPinLifetime
	}
	set := store.ChangeSet{Subject: subject, Counts: preview.Counts, QueryCounts: preview.QueryCounts, Batches: batches}
	if err := c.Store.Pin(ctx, api.Hash(subject, pin.Nonce), lifetime, preview, set); err != nil {
		return api.Preview{}, fmt.Errorf("keep the preview: %w", err)
	}
	return preview, nil
}

// keyedAlike returns the ids of the patterns that have p's key template.
func (c *Control) keyedAlike(ctx context.Context, p api.Pattern, rules *mapping.Rules) (ids []int64, err error) {
	key := func(p api.Pattern) string { return *api.Or(p.Mapping, mapping.Spec{}).WithDefaults(rules).Key }
	all, err := c.patterns.List(ctx)
	for _, other := range all {
		if key(other.Spec) == key(p) {
			ids = append(ids, other.ID)
		}
	}
	return ids, err
}

// reviewed returns the changes behind a digest, provided that they were planned for this very subject.
func (c *Control) reviewed(ctx context.Context, digest, subject string) (store.ChangeSet, error) {
	set, err := c.Store.ChangeSet(ctx, digest)
	if errors.Is(err, store.ErrNotFound) || (err == nil && set.Subject != subject) {
		return set, errPlanAgain
	}
	return set, err
}
