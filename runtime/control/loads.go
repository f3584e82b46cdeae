package control

import (
	"context"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// loadTags returns the tag that each name stands for.
func (c *Control) loadTags(ctx context.Context, lookup api.LoadLookup) (list api.List[api.LoadTag], err error) {
	if err := lookup.Validate().Err(); err != nil {
		return list, err
	}
	load, err := c.load(ctx, lookup.LoadTarget)
	if err == nil {
		err = c.refuseSource(ctx, load.Endpoint, load.Archive, loadElsewhere)
	}
	if err == nil {
		list.Items, err = load.Tags(ctx, lookup.Names)
	}
	return list, err
}

// previewLoad compares a batch with what its tags hold.
func (c *Control) previewLoad(ctx context.Context, batch api.LoadBatch) (api.LoadResult, error) {
	if err := batch.Validate().Err(); err != nil {
		return api.LoadResult{}, err
	}
	load, err := c.load(ctx, batch.LoadTarget)
	if err != nil {
		return api.LoadResult{}, err
	}
	return load.Preview(ctx, batch)
}

// writeLoad writes a batch. Nothing is kept between batches, so each passes every check again.
func (c *Control) writeLoad(ctx context.Context, batch api.LoadBatch) (api.LoadResult, error) {
	if err := batch.Validate().Err(); err != nil {
		return api.LoadResult{}, err
	}
	endpoint, err := get(ctx, c.endpoints, batch.Endpoint)
	if err != nil {
		return api.LoadResult{}, err
	}
	load, err := c.load(ctx, batch.LoadTarget)
	if err == nil {
		err = c.refuseSource(ctx, load.Endpoint, load.Archive, loadElsewhere)
	}
	if err != nil {
		return api.LoadResult{}, err
	}
	// A PI keeps both of two equal writes, and its connector holds apart only those of one process.
	if c.Cluster != nil && load.Archive != nil {
		lock, err := c.Store.Lock(ctx, loadLock(load.Destination.Scope()))
		if err != nil {
			return api.LoadResult{}, err
		}
		defer lock.Unlock()
		ctx = lock.Context
	}
	return load.Write(ctx, batch, func(record values.LoadRecord) error {
		return c.Store.NoteAudit(ctx, endpoint.ID, auditEntry(callerOf(ctx).Name, api.KindEndpoint, endpoint.Spec.Name, api.AuditLoad, api.Edits(nil, record)))
	})
}

// load returns the engine for a target, connected.
func (c *Control) load(ctx context.Context, target api.LoadTarget) (*values.Load, error) {
	e, connection, err := c.namedEndpoint(ctx, target.Endpoint)
	if err != nil {
		return nil, err
	}
	if connection.Destination == nil {
		return nil, api.Errorf(api.Invalid, nil, "%q is a %s endpoint, which holds no tags; name a pi, cdf, cds or stage endpoint", e.Name, e.Type())
	}
	if err := connection.Destination.Connect(ctx); err != nil {
		return nil, api.EndpointFailure(nil, e.Name, err)
	}
	load := &values.Load{
		LoadTarget: target, Rules: e.Rules(), Store: c.Store, Destination: connection.Destination, Archive: connection.Source,
		Sources: c.sources, TaskOf: map[string]string{},
	}
	tasks, err := c.tasks.List(ctx)
	for _, task := range tasks {
		load.TaskOf[series.Fold(task.Spec.Pattern)] = task.Spec.Name
	}
	return load, err
}

// sources returns the PI endpoints that can be opened.
func (c *Control) sources(ctx context.Context) (sources []connector.Source, err error) {
	endpoints, err := c.endpoints.List(ctx)
	for _, e := range endpoints {
		if e.Spec.PI == nil {
			continue
		}
		if _, source, err := c.source(ctx, e.Spec.Name, nil); err == nil {
			sources = append(sources, source)
		}
	}
	return sources, err
}

const loadElsewhere = "load into another endpoint"

// refuseSource keeps writes out of an archive that anything reads, by whichever endpoint. into is nil for other kinds.
func (c *Control) refuseSource(ctx context.Context, endpoint string, into connector.Source, advice string) error {
	if into == nil {
		return nil
	}
	target, err := into.Connect(ctx)
	if err != nil {
		return api.EndpointFailure(nil, endpoint, err)
	}
	readers, err := c.Store.Readers(ctx)
	checked := map[string]bool{}
	for _, r := range readers {
		if checked[series.Fold(r.Source)] {
			continue
		}
		checked[series.Fold(r.Source)] = true
		var archive series.Archive
		e, source, err := c.source(ctx, r.Source, nil)
		if err == nil {
			archive, err = source.Connect(ctx)
		}
		switch {
		case strings.EqualFold(r.Source, endpoint) || (err == nil && strings.EqualFold(archive.GUID, target.GUID)):
			return api.Errorf(api.Conflict, nil, "the %s %q reads the archive %s, and tagsync never writes to a source; %s", r.Kind.InWords(), r.Name, target.Name, advice)
		case err != nil && e.PI != nil && strings.EqualFold(e.PI.DataArchive, target.Name):
			return api.Errorf(api.EndpointFailed, nil, "the %s %q reads an archive named %s too, and whether that is the same one cannot be told: %v", r.Kind.InWords(), r.Name, target.Name, err)
		}
	}
	return err
}
