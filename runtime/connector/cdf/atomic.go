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
	for len(pending) > 0 {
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
		if len(rest) == len(pending) {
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
	switch transport.StatusOf(cause) {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		if len(all) > 1 {
			return connector.InHalves(all, send)
		}
		if r, ok := errors.AsType[*refusal](cause); ok && len(r.duplicated) > 0 {
			cause = connector.ErrExists
		}
		return []connector.Outcome{{Err: cause}}, nil
	default:
		return nil, cause
	}
}
