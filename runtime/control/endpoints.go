package control

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

type endpointState struct {
	Sealed          []byte    `json:"sealed"`
	SecretUpdatedAt time.Time `json:"secret_updated_at"`
}

type storedEndpoint = store.Resource[api.Endpoint, endpointState]

// EndpointRecord never holds a secret.
type EndpointRecord = api.Record[api.Endpoint, api.EndpointStatus]

func endpointRecord(r storedEndpoint) EndpointRecord {
	return EndpointRecord{Spec: r.Spec, Status: api.EndpointStatus{SecretUpdatedAt: r.State.SecretUpdatedAt.Format(time.RFC3339Nano)}}
}

// GetEndpoint returns an endpoint.
func (c *Control) GetEndpoint(ctx context.Context, name string) (EndpointRecord, error) {
	r, err := get(ctx, c.endpoints, name)
	return endpointRecord(r), err
}

// putEndpoint replaces the endpoint with the stored name, or creates one if that is empty.
func (c *Control) putEndpoint(ctx context.Context, stored string, w api.Write[api.Endpoint]) (EndpointRecord, error) {
	if err := w.Spec.Validate().Err(); err != nil {
		return EndpointRecord{}, err
	}
	if err := c.allowed(ctx, w.Spec); err != nil {
		return EndpointRecord{}, err
	}
	defer c.Runner.Sync(ctx)
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return EndpointRecord{}, err
	}
	defer unlock()
	r, err := claim(ctx, c.endpoints, stored, w.Spec)
	if err != nil {
		return EndpointRecord{}, err
	}
	whole, changed, err := c.complete(w.Spec, r)
	if err != nil {
		return EndpointRecord{}, err
	}
	if r.Spec = whole.WithSecrets(nil); changed {
		r.State = endpointState{c.Vault.seal(whole), time.Now().UTC().Truncate(time.Millisecond)}
	}
	if _, err := c.pool.connect(whole); err != nil {
		return EndpointRecord{}, err
	}
	return endpointRecord(r), save(ctx, c, c.endpoints, r)
}

// DeleteEndpoint also works while patterns name the endpoint, as replacing one needs that.
func (c *Control) DeleteEndpoint(ctx context.Context, name string) error {
	return remove(ctx, c, c.endpoints, name)
}

// checkEndpoint connects with settings or secrets that differ from the stored
// ones. Unchanged ones pass untried, so that an outage blocks no other change.
func (c *Control) checkEndpoint(ctx context.Context, check api.EndpointCheck) (api.EndpointVerdict, error) {
	whole, changed, err := c.planned(ctx, check)
	if err != nil {
		return api.EndpointVerdict{}, err
	}
	if !changed {
		return api.EndpointVerdict{Warnings: ignoredSecrets(callerOf(ctx), check.Endpoint)}, nil
	}
	if err := c.allowed(ctx, whole); err != nil {
		return api.EndpointVerdict{}, err
	}
	connection, err := c.pool.connect(whole)
	if err != nil {
		return api.EndpointVerdict{}, err
	}
	switch {
	case connection.Source != nil:
		_, err = connection.Source.Connect(ctx)
	case connection.Outlet != nil:
		err = connection.Outlet.Connect(ctx)
	default:
		err = connection.Destination.Connect(ctx)
	}
	if err != nil {
		at := api.Path{whole.Type()}
		if setting, ok := errors.AsType[*connector.SettingError](err); ok {
			at = at.At(setting.Path...)
		}
		return api.EndpointVerdict{}, api.EndpointFailure(at, whole.Name, err)
	}
	return api.EndpointVerdict{Changed: true}, nil
}

// allowed refuses settings that name a host to which no connection would be made.
func (c *Control) allowed(ctx context.Context, e api.Endpoint) error {
	var problems api.Problems
	for _, host := range e.Hosts() {
		if err := c.Hosts.Check(ctx, host.Name, host.Port); err != nil {
			problems.Add(host.At, "%v", err)
		}
	}
	if problems != nil {
		return &api.Error{Code: api.Forbidden, Problems: problems}
	}
	return nil
}

// planned returns an endpoint that is not stored yet, with its secrets. A plan changes
// nothing, so where the name is in use, the limits stay the stored ones.
func (c *Control) planned(ctx context.Context, check api.EndpointCheck) (whole api.Endpoint, changed bool, err error) {
	if err := check.Endpoint.Validate().Err(); err != nil {
		return whole, false, err
	}
	if namesake, err := get(ctx, c.endpoints, check.Endpoint.Name); err == nil {
		check.Endpoint.Limits = namesake.Spec.Limits
	} else if !api.Is(err, api.NotFound) {
		return whole, false, err
	}
	var r storedEndpoint
	if check.Stored != "" {
		if r, err = get(ctx, c.endpoints, check.Stored); err != nil && !api.Is(err, api.NotFound) {
			return whole, false, err
		}
	}
	if whole, err = withinRole(callerOf(ctx), check.Endpoint, r); err != nil {
		return whole, false, err
	}
	// Under another name, the stored secret would escape the endpoint's limiter and its count of refused logins.
	if whole, changed, err = c.complete(whole, r); err == nil && r.ID != 0 && r.Spec.Fingerprint() == whole.Fingerprint() {
		whole.Name, whole.Limits = r.Spec.Name, r.Spec.Limits
	}
	return whole, changed, err
}

// withinRole keeps a caller who may not store an endpoint from testing a secret, be it against
// the stored one or at a server: what it gives is dropped unseen, and only stored settings are used.
func withinRole(caller Caller, e api.Endpoint, r storedEndpoint) (api.Endpoint, error) {
	if caller.Role.Includes(api.RoleApply) || len(e.Secrets()) == 0 {
		return e, nil
	}
	if r.ID == 0 || r.Spec.Fingerprint() != e.Fingerprint() {
		return e, api.Errorf(api.Forbidden, api.Path{e.Type()}, "endpoint %q is new or has new connection settings. Trying them takes a secret, which %s, with the role %s, may not use; "+
			"plan this change with an apply token", e.Name, caller.Name, caller.Role)
	}
	return e.WithSecrets(nil), nil
}

// ignoredSecrets tells of those that withinRole drops, since a rotation would be skipped unnoticed.
func ignoredSecrets(caller Caller, e api.Endpoint) (warnings api.Problems) {
	if caller.Role.Includes(api.RoleApply) {
		return nil
	}
	secrets := e.Secrets()
	for _, path := range slices.Sorted(maps.Keys(secrets)) {
		if secrets[path] != "" {
			warnings.Add(strings.Split(path, "."), "The role %s may not test a secret, so this plan uses the stored one and cannot show a rotation. Leave it null here, and rotate it with an apply token.", caller.Role)
		}
	}
	return warnings
}

// complete fills in the secrets that e leaves out. A stored one serves only the very settings that it was stored with.
func (c *Control) complete(e api.Endpoint, r storedEndpoint) (whole api.Endpoint, changed bool, err error) {
	if before, after := r.Spec.StageFile(), e.StageFile(); before != "" && after != "" && before != after && r.Spec.Stage.File == nil && e.Stage.File == nil {
		return e, false, api.Errorf(api.Invalid, api.Path{"name"},
			"the stage's file is named after the endpoint, so a rename would start an empty one; set stage = { file = %q } to keep it", before)
	}
	var kept api.Secrets
	why := "a new or replaced endpoint needs its secret"
	if r.State.Sealed != nil {
		why = "the connection settings have changed, and a stored secret is never sent to other settings"
		if r.Spec.Fingerprint() == e.Fingerprint() {
			if kept, err = c.Vault.open(r.Spec, r.State.Sealed); err != nil {
				why = "the stored secret cannot be decrypted, as the runtime's key has changed"
			}
		}
	}
	var problems api.Problems
	secrets, missing := e.Secrets().Completed(kept)
	for _, path := range missing {
		problems.Add(path, "%s; give its value in both plan and apply", why)
	}
	return e.WithSecrets(secrets), kept == nil || !maps.Equal(secrets, kept), problems.Err()
}
