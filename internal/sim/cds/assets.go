package cds

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// asset has no parent.
type asset struct {
	ID               string `json:"Id"`
	Name             string
	Description      string            `json:",omitzero"`
	AssetTypeID      string            `json:"AssetTypeId,omitzero"`
	Tags             []string          `json:",omitempty"`
	Metadata         []metadataItem    `json:",omitempty"`
	StreamReferences []streamReference `json:",omitempty"`

	version int
}

type assetItem struct {
	ID   string `json:"Id"`
	Name string
}

type metadataItem struct {
	assetItem
	SdsTypeCode int
	Value       any
	Uom         string `json:",omitzero"`
}

type streamReference struct {
	assetItem
	StreamID string `json:"StreamId"`
}

func checkLabel(what, text string) error {
	if text == "" || length(text) > 100 || (what == "id" && strings.ContainsAny(text, "/\x00")) {
		return badRequest("%q is not a valid %s, which has 1 to 100 characters.", text, what)
	}
	return nil
}

func (c *call) decodeAsset() (a asset, err error) {
	if err := c.decode(&a); err != nil {
		return a, err
	}
	if a.ID = cmp.Or(a.ID, c.ids[0]); fold(a.ID) != fold(c.ids[0]) {
		return a, badRequest("The asset's id is not the one in the path.")
	}
	a.Name = cmp.Or(a.Name, a.ID)
	err = cmp.Or(checkLabel("id", a.ID), checkLabel("name", a.Name))
	taken := map[string]bool{}
	check := func(item assetItem) {
		if err = cmp.Or(err, checkLabel("id", item.ID), checkLabel("name", item.Name)); taken["id "+fold(item.ID)] || taken["name "+fold(item.Name)] {
			err = badRequest("The asset has %q twice.", item.Name)
		}
		taken["id "+fold(item.ID)], taken["name "+fold(item.Name)] = true, true
	}
	for _, item := range a.Metadata {
		if check(item.assetItem); !slices.Contains([]int{11, 14, 16, 18}, item.SdsTypeCode) {
			err = badRequest("A metadata item cannot have the type code %d.", item.SdsTypeCode)
		}
	}
	for _, reference := range a.StreamReferences {
		check(reference.assetItem)
	}
	return a, err
}

func (a asset) etag() string { return strconv.Quote(strconv.Itoa(a.version)) }

func (c *call) replyAsset(status int, a asset) (reply, error) {
	c.etag = a.etag()
	return c.json(status, a)
}

func (c *call) listAssets() (reply, error) {
	all := slices.SortedFunc(maps.Values(c.space.assets), func(a, b asset) int { return cmp.Compare(fold(a.ID), fold(b.ID)) })
	return list(c, all, func(asset) (none fields) { return none })
}

func (c *call) getAsset() (reply, error) {
	if a, ok := c.space.assets[fold(c.ids[0])]; ok {
		return c.replyAsset(http.StatusOK, a)
	}
	return reply{}, refuse(http.StatusNotFound, "There is no asset %q.", c.ids[0])
}

// saveAsset is get-or-create for a POST, and replaces the whole for a PUT.
func (c *call) saveAsset() (reply, error) {
	a, err := c.decodeAsset()
	old, exists := c.space.assets[fold(a.ID)]
	switch a.version = old.version; {
	case err != nil:
		return reply{}, err
	case exists && c.Method == http.MethodPost && reflect.DeepEqual(a, old):
		return c.same(old)
	case exists && c.Method == http.MethodPost:
		return reply{}, refuse(http.StatusConflict, "Another asset has the id %q.", a.ID)
	case c.Header.Get("If-Match") != "" && (!exists || c.Header.Get("If-Match") != old.etag()):
		return reply{}, refuse(http.StatusPreconditionFailed, "The asset has changed.")
	}
	a.version++
	if c.space.assets[fold(a.ID)] = a; exists {
		return c.replyAsset(http.StatusOK, a)
	}
	return c.replyAsset(http.StatusCreated, a)
}

func (c *call) deleteAsset() (reply, error) {
	_, err := c.getAsset()
	delete(c.space.assets, fold(c.ids[0]))
	return noContent, err
}
