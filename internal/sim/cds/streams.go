package cds

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"
)

// definition is what a client says of a stream.
type definition struct {
	ID                string         `json:"Id"`
	TypeID            string         `json:"TypeId"`
	Name              string         `json:",omitzero"`
	Description       string         `json:",omitzero"`
	InterpolationMode *interpolation `json:",omitzero"`
	ExtrapolationMode *extrapolation `json:",omitzero"`
	Indexes           []index        `json:",omitzero"`
	PropertyOverrides []override     `json:",omitzero"`
}

type index struct {
	Property string `json:"SdsTypePropertyId"`
}

type override struct {
	Property          string         `json:"SdsTypePropertyId"`
	Uom               string         `json:",omitzero"`
	InterpolationMode *interpolation `json:",omitzero"`
}

// stream is guarded by its namespace's lock, but for its events.
type stream struct {
	definition
	CreatedDate, ModifiedDate time.Time

	of *sdsType
	// layout is nil if the simulator cannot hold events of the type.
	layout   *layout
	metadata map[string]string
	tags     []string

	mu     sync.RWMutex
	events timeline
}

func (n *namespace) stream(id string) (*stream, error) {
	if st := n.streams[fold(id)]; st != nil {
		return st, nil
	}
	return nil, refuse(http.StatusNotFound, "There is no stream %q.", id)
}

// define reads the body's definition, with the ids spelled as they were first given.
func (c *call) define() (d definition, of *sdsType, err error) {
	if err := c.decode(&d); err != nil {
		return d, nil, err
	}
	if err := cmp.Or(c.ownID(d.ID), checkID(d.TypeID)); err != nil {
		return d, nil, err
	}
	if of, err = c.space.sdsType(d.TypeID); err != nil {
		return d, nil, err
	}
	if d.TypeID = of.ID; c.space.streams[fold(d.ID)] != nil {
		d.ID = c.space.streams[fold(d.ID)].ID
	}
	return d, of, c.checkDefinition(&d, of)
}

func (c *call) checkDefinition(d *definition, of *sdsType) (err error) {
	overridesMode := func(mode *interpolation) bool { return mode != nil && *mode != discrete }
	overridden := overridesMode(d.InterpolationMode)
	for i := range d.PropertyOverrides {
		o := &d.PropertyOverrides[i]
		p := of.property(o.Property)
		if p == nil || p.IsKey || p.Type == nil {
			return badRequest("The type has no property %q that can be overridden.", o.Property)
		}
		if o.Uom, err = c.unit(o.Uom, p.Type.Code); err != nil {
			return err
		}
		overridden = overridden || overridesMode(o.InterpolationMode)
	}
	switch {
	case len(of.keys()) == 0:
		return badRequest("The type %q has no key.", of.ID)
	case overridden && of.InterpolationMode == discrete:
		return badRequest("The interpolation of a discrete type cannot be overridden.")
	case slices.ContainsFunc(d.Indexes, func(i index) bool { return of.property(i.Property) == nil }):
		return badRequest("An index names no property of the type.")
	case c.quirks[strictInput] && (length(d.Name) > 250 || length(d.Description) > 1000):
		return badRequest("The name or description is too long.")
	}
	return nil
}

func (c *call) addStream(d definition, of *sdsType) (reply, error) {
	now := time.Now().UTC().Truncate(tick)
	st := &stream{definition: d, CreatedDate: now, ModifiedDate: now, of: of, layout: layoutOf(of), metadata: map[string]string{}, tags: []string{}}
	c.space.streams[fold(d.ID)], c.space.byID = st, nil
	return c.json(http.StatusCreated, st)
}

func (c *call) getOrCreateStream() (reply, error) {
	d, of, err := c.define()
	switch have := c.space.streams[fold(d.ID)]; {
	case err != nil:
		return reply{}, err
	case have == nil:
		return c.addStream(d, of)
	case reflect.DeepEqual(have.definition, d):
		return c.same(have)
	default:
		return reply{}, refuse(http.StatusConflict, "A different stream %q exists.", d.ID)
	}
}

func (c *call) putStream() (reply, error) {
	d, of, err := c.define()
	have := c.space.streams[fold(d.ID)]
	switch {
	case err != nil:
		return reply{}, err
	case have == nil:
		return c.addStream(d, of)
	case have.of != of:
		return reply{}, refuse(http.StatusConflict, "A stream's TypeId cannot be changed.")
	case c.quirks[putKeepsOmitted]:
		c.keepOmitted(&d, &have.definition)
	}
	have.definition, have.ModifiedDate = d, time.Now().UTC().Truncate(tick)
	return noContent, nil
}

func (c *call) keepOmitted(d, old *definition) {
	given := struct{ Name, Description string }{old.Name, old.Description}
	_ = c.decode(&given) // the body has been decoded before
	d.Name, d.Description = given.Name, given.Description
	d.InterpolationMode, d.ExtrapolationMode = cmp.Or(d.InterpolationMode, old.InterpolationMode), cmp.Or(d.ExtrapolationMode, old.ExtrapolationMode)
	if d.Indexes == nil {
		d.Indexes = old.Indexes
	}
	if d.PropertyOverrides == nil {
		d.PropertyOverrides = old.PropertyOverrides
	}
}

func (c *call) getStream(st *stream) (reply, error)     { return c.json(http.StatusOK, st) }
func (c *call) getStreamType(st *stream) (reply, error) { return c.json(http.StatusOK, st.of) }

func (c *call) deleteStream(st *stream) (reply, error) {
	delete(c.space.streams, fold(st.ID))
	c.space.byID = nil
	return noContent, nil
}

func (c *call) listStreams() (reply, error) {
	n := c.space
	if n.byID == nil {
		for _, id := range slices.Sorted(maps.Keys(n.streams)) {
			n.byID = append(n.byID, n.streams[id])
		}
	}
	all := n.byID
	if c.quirks[searchLags] {
		all = slices.DeleteFunc(slices.Clone(all), func(st *stream) bool { return time.Since(st.CreatedDate) < c.server.config.Lag })
	}
	return list(c, all, (*stream).searchable)
}

func (st *stream) searchable() fields {
	f := fields{{"Id", st.ID}, {"TypeId", st.TypeID}, {"Name", st.Name}, {"Description", st.Description}}
	for _, tag := range st.tags {
		f = append(f, field{"Tags", tag})
	}
	for key, value := range st.metadata {
		f = append(f, field{key, value})
	}
	return f
}

func (c *call) resolveStreams() (reply, error) {
	var ids []string
	if err := c.decode(&ids); err != nil {
		return reply{}, err
	}
	if c.quirks[bulkCap] && len(ids) > 100 {
		return reply{}, badRequest("At most 100 streams can be asked for.")
	}
	type resolved struct {
		*stream
		Type *sdsType
	}
	out := struct {
		Data        []resolved
		ChildErrors []errorBody
	}{[]resolved{}, []errorBody{}}
	for _, id := range ids {
		st, err := c.space.stream(id)
		if err == nil {
			out.Data = append(out.Data, resolved{st, st.of})
			continue
		}
		status, child := c.describe(cmp.Or(checkID(id), err))
		child.StatusCode, child.StreamID = status, id
		out.ChildErrors = append(out.ChildErrors, child)
	}
	return c.json(http.StatusMultiStatus, out)
}
