package cds

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// childRetries is how often the streams that failed inside a 207 are asked for again.
const childRetries = 2

// ByID implements connector.Definitions. Metadata, and so the mark, takes a request for each stream.
func (d *Destination) ByID(ctx context.Context, ids, properties []string) (map[string]plan.Existing, error) {
	found, err := d.resolve(ctx, ids)
	if err == nil && slices.ContainsFunc(properties, func(p string) bool { return p == plan.MarkProperty || strings.HasPrefix(p, mapping.MetadataPrefix) }) {
		err = d.addMetadata(ctx, found, properties)
	}
	if err != nil {
		return nil, err
	}
	tags := make(map[string]plan.Existing, len(found))
	for _, id := range ids {
		if e := found[series.Fold(id)]; e != nil {
			tags[id] = *e
		}
	}
	return tags, nil
}

// Match implements connector.Definitions. Both ids and names ignore case.
func (d *Destination) Match(ctx context.Context, property string, values, properties []string) (map[string][]plan.Existing, error) {
	idsFor := func(value string) []string { return []string{value} }
	if property == api.CDSName {
		named, err := d.named(ctx, values)
		if err != nil {
			return nil, fmt.Errorf("search streams by name: %w", err)
		}
		idsFor = func(name string) []string { return named[series.Fold(name)] }
	}
	var ids []string
	for _, value := range values {
		ids = append(ids, idsFor(value)...)
	}
	found, err := d.ByID(ctx, ids, properties)
	if err != nil {
		return nil, err
	}
	matches := make(map[string][]plan.Existing, len(found))
	for _, value := range values {
		delete(matches, value)
		for _, id := range idsFor(value) {
			if e, ok := found[id]; ok {
				matches[value] = append(matches[value], e)
			}
		}
	}
	return matches, nil
}

// resolve returns the streams that exist, without their metadata, by folded id.
func (d *Destination) resolve(ctx context.Context, ids []string) (map[string]*plan.Existing, error) {
	distinct := make(map[string]string, len(ids))
	for _, id := range ids {
		distinct[series.Fold(id)] = id
	}
	all, err := connector.InChunks(ctx, slices.Sorted(maps.Values(distinct)), int(d.idsPerLookup.Load()), d.Writers(), d.resolveChunk)
	if err != nil {
		return nil, fmt.Errorf("look up streams: %w", err)
	}
	found := make(map[string]*plan.Existing, len(all))
	for _, e := range all {
		found[series.Fold(e.ID)] = e
	}
	return found, nil
}

// resolveChunk finds the server's cap on ids, which is not published, by halving.
func (d *Destination) resolveChunk(ctx context.Context, ids []string) ([]*plan.Existing, error) {
	if len(ids) <= int(d.idsPerLookup.Load()) {
		found, err := d.resolvePatiently(ctx, ids)
		if len(ids) == 1 || !hasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestTimeout) {
			return found, err
		}
	}
	return connector.InHalves(ids, func(half []string) ([]*plan.Existing, error) {
		found, err := d.resolveChunk(ctx, half)
		// A cap is believed only once a smaller request has worked.
		if most := d.idsPerLookup.Load(); err == nil && int64(len(ids)) <= most {
			d.idsPerLookup.CompareAndSwap(most, int64(len(ids)+1)/2)
		}
		return found, err
	})
}

func (d *Destination) resolvePatiently(ctx context.Context, ids []string) ([]*plan.Existing, error) {
	r := resolution{types: map[string]resolvedType{}}
	for retry := 0; ; retry++ {
		err := d.do(ctx, d.withJSON(http.MethodPost, "/Bulk/Streams/Resolved", ids), func(reply transport.Reply) (err error) {
			ids, err = r.read(reply, ids)
			return err
		}, http.StatusMultiStatus, http.StatusOK)
		switch {
		case err != nil || len(ids) == 0:
			return r.found, err
		case retry == childRetries:
			return nil, r.failure
		}
		if err := wait.Sleep(ctx, 100*time.Millisecond<<retry); err != nil {
			return nil, err
		}
	}
}

// resolution gathers the replies to one bulk look-up.
type resolution struct {
	found []*plan.Existing
	// types spares decoding a type again for each of its streams.
	types   map[string]resolvedType
	failure error
}

type resolvedType struct {
	sdsType
	name string
}

// read returns the ids that failed. Only a child's own 404 is absence.
func (r *resolution) read(reply transport.Reply, asked []string) (failed []string, err error) {
	var body struct {
		Data []struct {
			stream
			Type json.RawMessage
		}
		ChildErrors []struct {
			errorBody
			StreamID   string
			StatusCode int
		}
	}
	if err := unmarshal(reply, &body); err != nil {
		return nil, err
	}
	settled := make(map[string]bool, len(asked))
	for _, s := range body.Data {
		t, known := r.types[s.TypeID]
		if !known {
			if json.Unmarshal(s.Type, &t.sdsType) != nil || len(t.Properties) == 0 {
				return nil, fmt.Errorf("%w: a stream comes without its type", errMalformed)
			}
			t.name = t.layoutName()
			r.types[s.TypeID] = t
		}
		r.found, settled[series.Fold(s.ID)] = append(r.found, s.existing(&t.sdsType, t.name)), true
	}
	r.failure = fmt.Errorf("%w: it leaves out a stream", errMalformed)
	for _, child := range body.ChildErrors {
		switch _, illegal := api.CDSRules.Key.Normalize(child.StreamID); {
		case child.StatusCode == http.StatusForbidden:
			r.found = append(r.found, &plan.Existing{ID: child.StreamID, Key: child.StreamID, Type: unreadable})
		case child.StatusCode == http.StatusNotFound, child.StatusCode == http.StatusBadRequest && illegal != "":
		default:
			r.failure = fmt.Errorf("stream %q failed with %d: %s", reply.Excerpt(child.StreamID), child.StatusCode, reply.Excerpt(child.String()))
			continue
		}
		settled[series.Fold(child.StreamID)] = true
	}
	return slices.DeleteFunc(slices.Clone(asked), func(id string) bool { return settled[series.Fold(id)] }), nil
}
