package cds

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// toleratedFaults is how many streams of one call may get a 500 before the endpoint is blamed.
const toleratedFaults = 3

// streamError is a failure that concerns one stream, whatever its cause.
type streamError struct{ error }

func (e streamError) Unwrap() error { return e.error }

// each calls do for each stream, several at a time, and returns the streams' own errors.
// Any other error ends it.
func (d *Destination) each(ctx context.Context, ids []string, do func(ctx context.Context, i int) error) ([]connector.Outcome, error) {
	outcomes, positions := make([]connector.Outcome, len(ids)), make([]int, len(ids))
	for i := range positions {
		positions[i] = i
	}
	var faults atomic.Int64
	notFound, err := connector.InChunks(ctx, positions, 1, d.Writers(), func(ctx context.Context, one []int) ([]int, error) {
		err := do(ctx, one[0])
		outcomes[one[0]].Err = err
		_, own := errors.AsType[streamError](err)
		switch {
		case err == nil, own, hasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge):
			return nil, nil
		case hasStatus(err, http.StatusNotFound):
			return one, nil
		case hasStatus(err, http.StatusInternalServerError) && faults.Add(1) <= int64(min(toleratedFaults, len(ids)-1)):
			return nil, nil
		}
		return nil, err
	})
	if err != nil {
		return nil, err
	}
	// A 404 can also come from a proxy, or be about the namespace, so it is not believed alone.
	existing, err := d.resolve(ctx, textsOf(notFound, func(i int) string { return ids[i] }))
	if err != nil {
		return nil, err
	}
	for _, i := range notFound {
		if existing[series.Fold(ids[i])] == nil {
			outcomes[i].Err = connector.ErrGone
		}
	}
	return outcomes, nil
}

func textsOf[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
