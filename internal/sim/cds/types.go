package cds

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// sdsType never changes once it is stored.
type sdsType struct {
	ID                string        `json:"Id,omitzero"`
	Name              string        `json:",omitzero"`
	Description       string        `json:",omitzero"`
	Code              typeCode      `json:"SdsTypeCode"`
	InterpolationMode interpolation `json:",omitzero"`
	ExtrapolationMode extrapolation `json:",omitzero"`
	Properties        []property    `json:",omitzero"`
}

type property struct {
	ID                string         `json:"Id"`
	Name              string         `json:",omitzero"`
	Description       string         `json:",omitzero"`
	IsKey             bool           `json:",omitzero"`
	IsQuality         bool           `json:",omitzero"`
	Order             int            `json:",omitzero"`
	Uom               string         `json:",omitzero"`
	InterpolationMode *interpolation `json:",omitzero"`
	Type              *sdsType       `json:"SdsType,omitzero"`
	// Value is that of an enumeration's member, which has no Type.
	Value *int `json:",omitzero"`
}

func (t *sdsType) property(id string) *property {
	if i := slices.IndexFunc(t.Properties, func(p property) bool { return strings.EqualFold(p.ID, id) }); i >= 0 {
		return &t.Properties[i]
	}
	return nil
}

func (t *sdsType) keys() (keys []property) {
	for _, p := range t.Properties {
		if p.IsKey {
			keys = append(keys, p)
		}
	}
	return keys
}

// checkType also collects t and the named types within it, which are stored as types of their own.
func (c *call) checkType(t *sdsType, named map[string]*sdsType) error {
	if t.Code == 0 || len(t.keys()) > 3 {
		return badRequest("A type needs an SdsTypeCode, and has at most three keys.")
	}
	for i := range t.Properties {
		if err := c.checkProperty(t, &t.Properties[i], named); err != nil {
			return err
		}
	}
	if t.ID == "" {
		return nil
	}
	if have := cmp.Or(named[fold(t.ID)], c.space.types[fold(t.ID)]); have == nil {
		named[fold(t.ID)] = t
	} else if t.ID = have.ID; !reflect.DeepEqual(have, t) {
		return refuse(http.StatusConflict, "A different type %q exists.", t.ID)
	}
	return checkID(t.ID)
}

func (c *call) checkProperty(of *sdsType, p *property, named map[string]*sdsType) (err error) {
	switch {
	case of.property(p.ID) != p:
		return badRequest("The property %q is given twice.", p.ID)
	case of.Code.plain() == codeInt32Enum:
		return checkID(p.ID)
	case p.Type == nil:
		return badRequest("The property %q has no SdsType.", p.ID)
	}
	p.Uom, err = c.unit(p.Uom, p.Type.Code)
	return cmp.Or(err, checkID(p.ID), c.checkType(p.Type, named))
}

// ownID checks the id in a body against the one in the path.
func (c *call) ownID(id string) error {
	if !strings.EqualFold(id, c.ids[0]) {
		return badRequest("The Id in the body, %q, is not the one in the path.", id)
	}
	return nil
}

func (n *namespace) sdsType(id string) (*sdsType, error) {
	if t := n.types[fold(id)]; t != nil {
		return t, nil
	}
	return nil, refuse(http.StatusNotFound, "There is no type %q.", id)
}

func (c *call) getOrCreateType() (reply, error) {
	t, named := new(sdsType), map[string]*sdsType{}
	if err := c.decode(t); err != nil {
		return reply{}, err
	}
	switch err := cmp.Or(c.ownID(t.ID), c.checkType(t, named)); {
	case err != nil:
		return reply{}, err
	case named[fold(t.ID)] != nil:
		maps.Copy(c.space.types, named)
		return c.json(http.StatusCreated, t)
	case c.quirks[typesNeverSame]:
		return reply{}, refuse(http.StatusConflict, "The type %q exists.", t.ID)
	default:
		return c.same(t)
	}
}

func (c *call) getType() (reply, error) {
	t, err := c.space.sdsType(c.ids[0])
	if err != nil {
		return reply{}, err
	}
	return c.json(http.StatusOK, t)
}

func (c *call) listTypes() (reply, error) {
	all := slices.SortedFunc(maps.Values(c.space.types), func(a, b *sdsType) int { return cmp.Compare(fold(a.ID), fold(b.ID)) })
	return list(c, all, func(t *sdsType) fields {
		return fields{{"Id", t.ID}, {"Name", t.Name}, {"Description", t.Description}}
	})
}

func (c *call) deleteType() (reply, error) {
	t, err := c.space.sdsType(c.ids[0])
	if err != nil {
		return reply{}, err
	}
	for _, st := range c.space.streams {
		if st.of == t {
			return reply{}, refuse(http.StatusConflict, "The stream %q uses the type.", st.ID)
		}
	}
	delete(c.space.types, fold(t.ID))
	return noContent, nil
}
