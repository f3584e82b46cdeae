package cdf

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
)

// maxItems is the most objects that a call takes or lists.
const maxItems = 1000

// idsRequest is the body of byids and delete.
type idsRequest struct {
	items[identifier]
	IgnoreUnknownIDs bool `json:"ignoreUnknownIds"`
}

func (in *idsRequest) lookup() lookup {
	return lookup{maxItems: maxItems, ignoreUnknown: in.IgnoreUnknownIDs}
}

// decodeItems reads the body of a create, which holds from one to most items.
func decodeItems[T any](r *request, most int) ([]T, error) {
	var in items[T]
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	return in.Items, checkCount("items", len(in.Items), most)
}

// retrieve answers byids.
func (t *table[T]) retrieve(r *request) (reply, error) {
	var in idsRequest
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	t.project.lock()
	defer t.project.unlock()
	found, err := t.resolve(in.Items, in.lookup())
	if err != nil {
		return reply{}, err
	}
	known := []*T{}
	for _, row := range found {
		if row != nil {
			known = append(known, row)
		}
	}
	return jsonReply(http.StatusOK, items[*T]{known}), nil
}

func (t *table[T]) delete(r *request) (reply, error) {
	var in idsRequest
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	for _, id := range in.Items {
		if id.InstanceID != nil {
			return reply{}, errors.New("nothing can be deleted by instanceId")
		}
	}
	t.project.lock()
	defer t.project.unlock()
	found, err := t.resolve(in.Items, in.lookup())
	if err != nil {
		return reply{}, err
	}
	if slices.ContainsFunc(found, func(row *T) bool { return row != nil && (*row).instance() != nil }) {
		return reply{}, errors.New("the time series of a node is deleted with the node")
	}
	t.remove(found)
	return emptyReply, nil
}

// update patches copies of the rows, and stores them if admit takes them all.
func update[T resource, Patch any](t *table[T], r *request, apply func(*Patch, *T) error, admit func([]T) error) (reply, error) {
	var in items[struct {
		identifier
		Update *Patch `json:"update"`
	}]
	if err := r.decode(&in); err != nil {
		return reply{}, err
	}
	t.project.lock()
	defer t.project.unlock()
	found, err := t.resolve(identifiers(in.Items), lookup{maxItems: maxItems})
	if err != nil {
		return reply{}, err
	}
	changed, internalIDs := make([]T, len(found)), make([]identifier, len(found))
	for i, item := range in.Items {
		if item.Update == nil {
			return reply{}, errors.New("an item needs update")
		}
		changed[i] = *found[i]
		internalIDs[i] = identifier{ID: new(changed[i].origin().ID)}
		if err := apply(item.Update, &changed[i]); err != nil {
			return reply{}, err
		}
	}
	// One object can also be repeated under its two names.
	if err := cmp.Or(t.refuseRepeats(internalIDs), admit(changed)); err != nil {
		return reply{}, err
	}
	for i, row := range found {
		t.replace(row, changed[i])
	}
	return jsonReply(http.StatusOK, items[T]{changed}), nil
}
