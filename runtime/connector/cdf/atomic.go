package cdf

import (
	"errors"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// sendAll gets items through a call that CDF applies whole or not at all, so
// that one bad item does not hold up the others. send returns nil, or an id for each item.
func sendAll[T any](all []T, referenceOf func(T) reference, send func([]T) ([]string, error)) ([]connector.Outcome, error) {
	outcomes := make([]connector.Outcome, len(all))
	pending, positions := all, make([]int, len(all))
	for i := range positions {
		positions[i] = i
	}
	// A refusal may name only some of the offenders, hence the loop.
	for resent := false; len(pending) > 0; resent = true {
		ids, err := send(pending)
		if err == nil {
			for i, id := range ids {
				outcomes[positions[i]].ID = id
			}
			break
		}
		blamed := offenders(err)
		var rest []T
		var restPositions []int
		for i, item := range pending {
			if outcomes[positions[i]].Err = blamed[referenceOf(item)]; outcomes[positions[i]].Err == nil {
				rest, restPositions = append(rest, item), append(restPositions, positions[i])
			}
		}
		// If offenders are named one at a time, halving keeps the whole request from being resent for each.
		if len(rest) == len(pending) || (resent && len(rest) > 1) {
			results, err := isolate(pending, err, func(half []T) ([]connector.Outcome, error) { return sendAll(half, referenceOf, send) })
			for i, result := range results {
				outcomes[positions[i]] = result
			}
			return outcomes, err
		}
		pending, positions = rest, restPositions
	}
	return outcomes, nil
}

// offenders returns the items that a refusal names. A 422 names repeats within the request, which are not to blame alone.
func offenders(err error) map[reference]error {
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.Status == http.StatusUnprocessableEntity {
		return nil
	}
	blamed := map[reference]error{}
	for _, ref := range r.missing {
		blamed[ref] = connector.ErrGone
	}
	for _, ref := range r.duplicated {
		blamed[ref] = connector.ErrExists
	}
	return blamed
}

// isolate halves a request that was refused for its content or size, down to the items at fault.
func isolate[T any](all []T, cause error, send func([]T) ([]connector.Outcome, error)) ([]connector.Outcome, error) {
	r, fromCDF := errors.AsType[*refusal](cause)
	switch {
	case !divisible(cause) && (!fromCDF || (r.Status != http.StatusBadRequest && r.Status != http.StatusConflict)):
		return nil, cause
	case len(all) > 1:
		return connector.InHalves(all, send)
	// The refusal may spell the item otherwise than it was sent.
	case fromCDF && len(r.duplicated) > 0:
		cause = connector.ErrExists
	case fromCDF && len(r.missing) > 0:
		cause = connector.ErrGone
	}
	return []connector.Outcome{{Err: cause}}, nil
}

// divisible reports whether a request was refused for its size, or for naming one series twice.
func divisible(err error) bool {
	status := transport.StatusOf(err)
	return status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}
