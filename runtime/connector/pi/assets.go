package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const assetReadAttempts = 3

// assetReading is one attempt to read a model.
type assetReading struct {
	*Source
	connector.AssetQuery
	series.AssetModel
	// elements holds those of the branch, and at finds each by any of its folded paths.
	elements []*series.Asset
	at       map[string]*series.Asset
	// rootPaths are all that lead to the branch.
	rootPaths []string
	// templates is keyed by folded name.
	templates map[string]*series.Asset
	frames    []*series.Asset
	room      *assetRoom
}

// ReadAssets implements connector.Assets.
func (s *Source) ReadAssets(ctx context.Context, query connector.AssetQuery) (series.AssetModel, error) {
	return s.readAssets(ctx, query, connector.MostAssets)
}

func (s *Source) readAssets(ctx context.Context, query connector.AssetQuery, limit int) (series.AssetModel, error) {
	for attempt := 1; ; attempt++ {
		r := &assetReading{Source: s, AssetQuery: query, room: &assetRoom{limit: limit}}
		err := r.read(ctx)
		if err == nil {
			r.Size = int(r.room.used.Load())
			return r.AssetModel, nil
		}
		if attempt == assetReadAttempts || (!errors.Is(err, errUnsettled) && !errors.Is(err, errAbsent)) {
			return series.AssetModel{}, fmt.Errorf("read %s: %w", query.Path, err)
		}
	}
}

func (r *assetReading) read(ctx context.Context) error {
	if err := r.findRoot(ctx); err != nil {
		return err
	}
	for _, step := range []struct {
		wanted bool
		do     func(context.Context) error
	}{
		{r.Definitions, r.readUnits},
		{r.Database != nil, r.readTemplates},
		{r.Database != nil && r.Definitions, r.readSetsAndTables},
		{r.Root != nil && !r.NoElements, r.readElements},
		{r.Root != nil && !r.NoElements && r.AssetQuery.Attributes, r.readAttributes},
		{r.Database != nil && !r.FramesFrom.IsZero(), r.readFrames},
		{r.AssetQuery.Attributes, r.completeAttributes},
	} {
		if step.wanted {
			if err := step.do(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// findRoot follows the path as far as it exists.
func (r *assetReading) findRoot(ctx context.Context) error {
	servers, err := r.entries(ctx, "assetservers?"+assetShapes[series.AssetServer].parameters("Items."), series.AssetServer)
	if err != nil {
		return err
	}
	var names []string
	for _, server := range servers {
		if names = append(names, server.Name); strings.EqualFold(server.Name, r.Path[0]) {
			r.Server = server.Asset
		}
	}
	if r.Server == nil {
		return fmt.Errorf("PI Web API knows no AF server named %q. Use one of those it lists: [%s]", r.Path[0], transport.Excerpt(strings.Join(names, ", ")))
	}
	if _, err := r.fill(ctx, series.Database, r.Server); err != nil || len(r.Path) == 1 {
		return err
	}
	r.Database = r.Server.Child(series.Database, r.Path[1])
	r.Root = r.Database
	for depth := 3; depth <= len(r.Path) && r.Root != nil; depth++ {
		var raw json.RawMessage
		err := r.get(ctx, "elements?associations=Paths&path="+url.QueryEscape(r.Path[:depth].String())+"&"+assetShapes[series.Element].parameters(""), &raw)
		if errors.Is(err, errAbsent) {
			r.Root = nil
			return nil
		} else if err != nil {
			return err
		}
		e, err := assetShapes[series.Element].decode(jx.DecodeBytes(raw), series.Element)
		if err != nil {
			return fmt.Errorf("%w: %w", errMalformed, err)
		}
		r.Root.Hold(e.Asset)
		r.Root, r.rootPaths = e.Asset, e.paths
	}
	return nil
}

func (r *assetReading) readUnits(ctx context.Context) error {
	classes, err := r.fill(ctx, series.UnitClass, r.Server)
	if err == nil {
		_, err = r.fill(ctx, series.Unit, classes...)
	}
	return err
}

func (r *assetReading) readTemplates(ctx context.Context) error {
	for _, kind := range []series.AssetKind{series.ElementCategory, series.AttributeCategory} {
		if _, err := r.fill(ctx, kind, r.Database); err != nil {
			return err
		}
	}
	size := assetsPerPage
	entries, err := r.page(ctx, below(r.Database, "elementtemplates?field=Name", series.ElementTemplate), series.ElementTemplate, &size)
	if err != nil {
		return fmt.Errorf("list the templates: %w", err)
	}
	if len(entries) >= size {
		return fmt.Errorf("the database has %d templates or more, and PI Web API has no way to list the rest", size)
	}
	templates := make([]*series.Asset, len(entries))
	r.templates = map[string]*series.Asset{}
	for i, e := range entries {
		r.Database.Hold(e.Asset)
		templates[i], r.templates[series.Fold(e.Name)] = e.Asset, e.Asset
	}
	if err := r.findTemplates(templates, series.FieldBase); err != nil || !r.AssetQuery.Attributes {
		return err
	}
	lists, err := r.listUnder(ctx, templates, "attributetemplates?showDescendants=true", series.AttributeTemplate)
	for i, list := range lists {
		if !nest(templates[i], list) {
			return unsettled("%s lacks some attribute templates", templates[i].Path)
		}
		for _, e := range list {
			if config := e.Fields[series.FieldConfig]; e.NamesPoints() && config != "" {
				e.Fields[series.FieldConfig] = withoutIDs(config)
			}
		}
	}
	return err
}

// findTemplates links assets to the templates that a field names, and takes out the categories that they have from those.
func (r *assetReading) findTemplates(assets []*series.Asset, field string) error {
	for _, a := range assets {
		if a.Template = r.templates[series.Fold(a.Fields[field])]; a.Template == nil && a.Fields[field] != "" {
			return unsettled("the template of %s is not listed; check that the account may read %q", a.Path, a.Fields[field])
		}
	}
	for _, a := range assets {
		if a.Template == nil {
			continue
		}
		inherited := a.Template.Categories()
		own := slices.DeleteFunc(a.List(series.FieldCategories), func(name string) bool { return slices.Contains(inherited, name) })
		if a.Fields[series.FieldCategories] = strings.Join(own, series.ListSeparator); len(own) == 0 {
			delete(a.Fields, series.FieldCategories)
		}
	}
	return nil
}

func (r *assetReading) readSetsAndTables(ctx context.Context) error {
	sets, err := r.fill(ctx, series.EnumerationSet, r.Database)
	if err != nil {
		return err
	}
	if _, err = r.fill(ctx, series.EnumerationValue, sets...); err == nil {
		_, err = r.fill(ctx, series.TableCategory, r.Database)
	}
	if err != nil {
		return err
	}
	tables, err := r.fill(ctx, series.Table, r.Database)
	if err == nil {
		_, err = connector.InChunks(ctx, tables, 1, r.http.Limiter().Concurrency(), func(ctx context.Context, one []*series.Asset) ([]struct{}, error) {
			return nil, r.readRows(ctx, one[0])
		})
	}
	return err
}

func (r *assetReading) readRows(ctx context.Context, table *series.Asset) error {
	var data struct{ Columns, Rows json.RawMessage }
	err := r.get(ctx, "tables/"+table.ID+"/data", &data)
	switch status := transport.StatusOf(err); {
	case slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusConflict, http.StatusInternalServerError}, status):
		// A linked table fails while its own source does, which must not hold up the model.
		table.Unread = true
	case err != nil:
		return fmt.Errorf("read %s: %w", table.Path, err)
	case data.Columns == nil || data.Rows == nil:
		return fmt.Errorf("%w: %s lacks its columns or rows", errMalformed, table.Path)
	default:
		compact, _ := json.Marshal(data) // it was decoded from JSON
		table.Fields[series.FieldRows] = string(compact)
		return r.room.take(len(compact) / bytesPerAsset)
	}
	return nil
}

func (r *assetReading) readElements(ctx context.Context) error {
	listed, err := r.allPages(ctx, below(r.Root, "elements?searchFullHierarchy=true&associations=Paths", series.Element), series.Element, r.room)
	if err != nil {
		return fmt.Errorf("list the elements: %w", err)
	}
	if r.at = map[string]*series.Asset{series.Fold(r.Root.Path): r.Root}; r.Root.Kind == series.Element {
		r.elements = append(r.elements, r.Root)
	}
	for _, path := range r.rootPaths {
		r.at[series.Fold(path)] = r.Root
	}
	seen := map[string]bool{r.Root.ID: true}
	listed = slices.DeleteFunc(listed, func(e entry) (repeated bool) {
		repeated, seen[e.ID] = seen[e.ID], true
		return repeated
	})
	for i := range listed {
		e := &listed[i]
		if len(e.paths) == 0 {
			e.paths = []string{e.Path}
		}
		for _, path := range append(e.paths, e.Path) {
			r.at[series.Fold(path)] = e.Asset
		}
		r.elements = append(r.elements, e.Asset)
	}
	for _, e := range listed {
		if r.place(e); e.Parent == nil {
			return unsettled("the parent of %s is not listed; check that the account may read it", e.Path)
		}
	}
	for _, e := range listed {
		if e.hasChildren && len(e.Children) == 0 {
			// The account may be unable to read them, so only the element's own list can contradict this one.
			if own, err := r.entries(ctx, below(e.Asset, "elements", series.Element), series.Element); err != nil || len(own) > 0 {
				return cmp.Or(err, unsettled("the children of %s are not listed", e.Path))
			}
		}
	}
	return r.findTemplates(r.elements, series.FieldTemplate)
}

// place puts an element under the first of its parents that is in the branch, and links it to the others.
func (r *assetReading) place(e entry) {
	var parents []*series.Asset
	for _, path := range e.paths {
		parent := r.at[series.Fold(path[:max(strings.LastIndex(path, `\`), 0)])]
		if e.LinkedOutside = e.LinkedOutside || parent == nil; parent == nil || slices.Contains(parents, parent) {
			continue
		}
		if parents = append(parents, parent); len(parents) == 1 {
			parent.Hold(e.Asset)
		} else {
			parent.Hold(&series.Asset{Kind: series.ElementLink, ID: parent.ID + series.ListSeparator + e.ID, Name: e.Name, Path: parent.Path + `\` + e.Name, Linked: e.Asset})
		}
	}
}

// framesSince lists the event frames that had not ended by the time that follows it.
const framesSince = "eventframes?endTime=2037-12-31T00:00:00Z&startTime="

// readFrames goes level by level, as names repeat and so paths do not tell a frame's parent.
func (r *assetReading) readFrames(ctx context.Context) error {
	top, err := r.allPages(ctx, below(r.Database, framesSince+r.FramesFrom.UTC().Format(time.RFC3339), series.EventFrame), series.EventFrame, r.room)
	for parents, lists := []*series.Asset{r.Database}, [][]entry{top}; err == nil && len(parents) > 0; {
		var next []*series.Asset
		for i, frames := range lists {
			for _, e := range frames {
				parents[i].Hold(e.Asset)
				if r.frames = append(r.frames, e.Asset); e.hasChildren {
					next = append(next, e.Asset)
				}
			}
		}
		parents = next
		lists, err = r.listUnder(ctx, parents, framesSince+"1970-01-01T00:00:00Z", series.EventFrame)
	}
	if err = cmp.Or(err, r.findTemplates(r.frames, series.FieldTemplate)); err != nil || !r.AssetQuery.Attributes {
		return err
	}
	return r.askEach(ctx, r.frames)
}
