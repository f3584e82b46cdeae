package pi

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// sampledAssets are listed of the attributes and of the event frames, and mostValued attributes are asked for their value.
	sampledAssets = 50
	mostValued    = 4
)

var errNoModel = connector.Skip("No AF element was listed to try it on.")

func (e *exam) assets(ctx context.Context) (string, error) {
	servers, err := e.entries(ctx, "assetservers?"+assetShapes[series.AssetServer].parameters("Items."), series.AssetServer)
	if err != nil {
		return "", err
	}
	var databases []entry
	if len(servers) > 0 {
		if databases, err = e.entries(ctx, below(servers[0].Asset, "assetdatabases", series.Database), series.Database); err != nil {
			return "", err
		}
	}
	for _, database := range databases[:min(len(databases), 5)] {
		elements, err := e.entries(ctx, below(database.Asset, "elements?associations=Paths&maxCount=1", series.Element), series.Element)
		if err != nil {
			return "", err
		}
		if len(elements) == 0 {
			continue
		}
		if len(elements[0].paths) == 0 {
			return "", connector.Unmet("An element comes without its paths.")
		}
		if _, err = e.entries(ctx, below(elements[0].Asset, everyAttribute+"&maxCount=10", series.Attribute), series.Attribute); err != nil {
			return "", err
		}
		e.database = database.Asset
		e.afAttributes, err = e.sampleBelow(ctx, attributesInBulk, series.Attribute)
		return "An AF element can be read, with its paths and attributes, and so can a database's attributes in bulk.", err
	}
	return "", connector.Skip("The account sees no element in the first AF server's first databases.")
}

func (e *exam) sampleBelow(ctx context.Context, list string, kind series.AssetKind) ([]entry, error) {
	return e.entries(ctx, below(e.database, fmt.Sprintf("%s&maxCount=%d", list, sampledAssets), kind), kind)
}

func (e *exam) attributePoints(context.Context) (string, error) {
	named, resolved := 0, 0
	for _, a := range e.afAttributes {
		target, _, _ := strings.Cut(a.Fields[series.FieldConfig], ";")
		if a.Fields[series.FieldPlugIn] != series.PointPlugIn || target == "" || strings.ContainsAny(target, "%|") {
			continue
		}
		if named++; a.Points == nil {
			continue
		}
		resolved++
		// A config string keeps a point's former name beside its id.
		written, found := expander{}.pointsIn(target)[0], a.Points[0]
		if !strings.EqualFold(written.Name, found.Name) && (written.ID == "" || written.ID != found.ID) {
			return "", connector.Unmet("An attribute's config string, as tagsync reads it, names another point than the server finds for it.")
		}
	}
	switch {
	case named == 0:
		return "", connector.Skip("None of the sampled attributes names a point outright.")
	case resolved == 0:
		return "The server does not tell the attributes' points, so tagsync reads their config strings.", nil
	}
	return "The points that the server finds for attributes are those in their config strings.", nil
}

func (e *exam) attributeValues(ctx context.Context) (string, error) {
	var ids []string
	for _, a := range e.afAttributes {
		if len(ids) < mostValued && a.Fields[series.FieldPlugIn] == "" && a.Fields[series.FieldExcluded] == "" {
			ids = append(ids, a.ID)
		}
	}
	if ids == nil {
		return "", connector.Skip("None of the sampled attributes is without a data reference.")
	}
	values, err := e.AttributeValues(ctx, ids)
	if err == nil && !slices.ContainsFunc(values, func(value string) bool { return value != "" && value != "null" }) {
		err = connector.Unmet("A stream set gives no good value under the WebID of any of %s.", api.Count(len(ids), "static attribute"))
	}
	return "A stream set gives the values of static attributes, under the WebIDs that were asked for.", err
}

func (e *exam) openFrames(ctx context.Context) (string, error) {
	if e.database == nil {
		return "", errNoModel
	}
	open, err := e.sampleBelow(ctx, framesSince+"2037-12-30T00:00:00Z", series.EventFrame)
	if err != nil {
		return "", err
	}
	if len(open) == 0 {
		return "", connector.Skip("No event frame is open.")
	}
	for _, frame := range open {
		if span, err := frame.Span(); err != nil || span.To != series.MaxTime {
			return "", connector.Unmet("An event frame that is still open does not end in the year 9999.")
		}
	}
	return "An open event frame is listed, and ends in the year 9999.", nil
}

// frameElements tries the recent frame with the most elements, since only one with several can show their order.
func (e *exam) frameElements(ctx context.Context) (string, error) {
	if e.database == nil {
		return "", errNoModel
	}
	frames, err := e.sampleBelow(ctx, framesSince+time.Now().Add(-witnessAge).UTC().Format(time.RFC3339), series.EventFrame)
	if err != nil {
		return "", err
	}
	if frames = slices.DeleteFunc(frames, func(f entry) bool { return f.Fields[series.FieldElements] == "" }); len(frames) == 0 {
		return "", connector.Skip("No event frame of the last week refers to an element.")
	}
	frame := slices.MaxFunc(frames, func(a, b entry) int { return len(a.List(series.FieldElements)) - len(b.List(series.FieldElements)) })
	var linked struct {
		Links struct{ PrimaryReferencedElement string }
	}
	if err := e.get(ctx, "eventframes/"+frame.ID+"?"+selecting("Links.PrimaryReferencedElement"), &linked); err != nil {
		return "", err
	}
	first := frame.List(series.FieldElements)[0]
	var primary struct{ WebID string }
	if err := e.get(ctx, "elements/"+path.Base(cmp.Or(linked.Links.PrimaryReferencedElement, first))+"?webIdType=IDOnly&"+selecting("WebId"), &primary); err != nil {
		return "", err
	}
	if primary.WebID != first {
		return "", connector.Unmet("The first WebID that an event frame refers to is not that of its primary element.")
	}
	return "An event frame refers to its primary element first, by the WebID that the element has.", nil
}
