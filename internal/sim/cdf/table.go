package cdf

import (
	"cmp"
	"iter"
	"slices"
)

// stamps are the fields that the service gives to every object.
type stamps struct {
	ID              int64 `json:"id"`
	CreatedTime     int64 `json:"createdTime"`
	LastUpdatedTime int64 `json:"lastUpdatedTime"`
	// serial counts the project's objects in the order of their creation.
	serial int64
}

func (s stamps) origin() stamps { return s }

// instance is nil but for the series of a node.
func (stamps) instance() *instanceID { return nil }

// resource is an object that can be looked up. What its fields point to is
// replaced, never changed in place, so a copy is a snapshot.
type resource interface {
	origin() stamps
	externalID() *string
	instance() *instanceID
}

// table holds a project's objects of one kind. The project's lock guards it.
type table[T resource] struct {
	project *project
	// missingMessage and repeatStatus refuse an unknown and a repeated identifier.
	missingMessage string
	repeatStatus   int
	// implied, if set, returns an object that exists without having been created, or nil.
	implied func(identifier) *T

	inOrder []*T // by serial
	index   map[lookupKey]*T
}

// lookup says how an operation treats the identifiers that it is given.
type lookup struct {
	maxItems      int
	allowRepeats  bool
	ignoreUnknown bool
}

func newTable[T resource](p *project, missingMessage string, repeatStatus int) *table[T] {
	return &table[T]{project: p, missingMessage: missingMessage, repeatStatus: repeatStatus, index: map[lookupKey]*T{}}
}

func (t *table[T]) find(id identifier) *T {
	row := t.index[t.project.key(id)]
	if row == nil && t.implied != nil {
		return t.implied(id)
	}
	return row
}

// resolve returns the object for each of ids, or nil for an ignored unknown one.
func (t *table[T]) resolve(ids []identifier, how lookup) ([]*T, error) {
	if err := checkCount("items", len(ids), how.maxItems); err != nil {
		return nil, err
	}
	found := make([]*T, len(ids))
	var missing []identifier
	for i, id := range ids {
		if err := id.validate(); err != nil {
			return nil, err
		}
		if found[i] = t.find(id); found[i] == nil && !how.ignoreUnknown {
			missing = append(missing, id)
		}
	}
	if !how.allowRepeats {
		if err := t.refuseRepeats(ids); err != nil {
			return nil, err
		}
	}
	return found, t.project.notFound(t.missingMessage, missing)
}

func (t *table[T]) refuseRepeats(ids []identifier) error {
	_, repeats := t.project.splitRepeats(ids)
	return t.project.duplicated(t.repeatStatus, "Duplicated ids in request", repeats)
}

// clashes reports whether another object has row's external id.
func (t *table[T]) clashes(row T) bool {
	if row.externalID() == nil {
		return false
	}
	owner := t.find(identifier{ExternalID: row.externalID()})
	return owner != nil && (*owner).origin().ID != row.origin().ID
}

// admit checks that new or changed rows can all be stored. A fault in what they
// refer to ranks above an external id that is taken.
func (t *table[T]) admit(rows []T, refs references, takenStatus int) error {
	var externalIDs, taken []identifier
	for _, row := range rows {
		id := identifier{ExternalID: row.externalID()}
		if id.ExternalID != nil {
			externalIDs = append(externalIDs, id)
		}
		if t.clashes(row) {
			taken = append(taken, id)
		}
	}
	return cmp.Or(
		t.refuseRepeats(externalIDs),
		refs.check(t.project),
		t.project.duplicated(takenStatus, "External ids are already in use", taken),
	)
}

func (t *table[T]) add(row T) {
	t.inOrder = append(t.inOrder, &row)
	t.link(&row)
}

func (t *table[T]) replace(row *T, with T) {
	t.unlink(row)
	*row = with
	t.link(row)
}

func (t *table[T]) remove(doomed []*T) {
	gone := map[*T]bool{}
	for _, row := range doomed {
		if row != nil {
			t.unlink(row)
			gone[row] = true
		}
	}
	t.inOrder = slices.DeleteFunc(t.inOrder, func(row *T) bool { return gone[row] })
}

// from yields the rows with that serial or a later one.
func (t *table[T]) from(serial int64) iter.Seq[*T] {
	i, _ := slices.BinarySearchFunc(t.inOrder, serial, func(row *T, serial int64) int { return cmp.Compare((*row).origin().serial, serial) })
	return slices.Values(t.inOrder[i:])
}

func (t *table[T]) link(row *T) {
	for _, id := range namesOf(*row) {
		t.index[t.project.key(id)] = row
	}
}

func (t *table[T]) unlink(row *T) {
	for _, id := range namesOf(*row) {
		delete(t.index, t.project.key(id))
	}
}

func namesOf[T resource](row T) []identifier {
	names := []identifier{{ID: new(row.origin().ID)}}
	if row.externalID() != nil {
		names = append(names, identifier{ExternalID: row.externalID()})
	}
	if row.instance() != nil {
		names = append(names, identifier{InstanceID: row.instance()})
	}
	return names
}
