package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	assetLatency         = 20 * time.Millisecond
	attributesPerElement = 20
	// Of those, the first few are static, and the rest name points.
	staticAttributes = 5
	elementsPerArea  = 100
)

// assetPreview is what previewing a model took, and what walking it did.
type assetPreview struct {
	took, walk time.Duration
	requests   int64
}

// benchAssets previews asset syncs with default settings. The baseline asks each element for its children and its
// attributes, one request after another. It reads no values and compares nothing.
func benchAssets(ctx context.Context, b *bench) error {
	const some, many = 1000, 10_000
	fmt.Printf("An asset sync's preview, PI to PI, with %d attributes an element and %v a request.\n", attributesPerElement, assetLatency)
	small, err := b.previewAssets(ctx, some, true)
	if err != nil {
		return err
	}
	large, err := b.previewAssets(ctx, many, false)
	if err != nil {
		return err
	}
	// A walk's time is in proportion to its requests.
	walk := small[0].walk * many / some
	fmt.Printf("  Walking %d elements took %.1f s, so %d take %.0f s a side.\n", some, small[0].walk.Seconds(), many, walk.Seconds())
	for i, label := range []string{"destination empty", "destination equal"} {
		sides, took := time.Duration(i+1), large[i].took
		speedup, growth := (sides*walk).Seconds()/took.Seconds(), took.Seconds()/small[i].took.Seconds()
		b.target(speedup >= 25, "assets, %d elements, %s: %.1f s and %d requests, %.0f times as fast as walking (target: 25)", many, label, took.Seconds(), large[i].requests, speedup)
		b.target(growth <= 12, "assets, %d elements, %s: %.1f times as long as %d (target: 12)", many, label, growth, some)
	}
	return nil
}

// previewAssets times a preview with an empty destination, and one with a destination that holds the same model.
func (b *bench) previewAssets(ctx context.Context, elements int, walk bool) (previews [2]assetPreview, err error) {
	source, sourceErr := pi.New(pi.Config{Latency: assetLatency, Generate: elements * (attributesPerElement - staticAttributes)})
	destination, destinationErr := pi.New(pi.Config{Latency: assetLatency, Archive: "CENTRAL"})
	if err := errors.Join(sourceErr, destinationErr); err != nil {
		return previews, err
	}
	from, to := httptest.NewServer(source), httptest.NewServer(destination)
	defer from.Close()
	defer to.Close()
	runtime, err := b.start(ctx)
	if err != nil {
		return previews, err
	}
	defer func() {
		_, stopErr := runtime.stop()
		err = errors.Join(err, stopErr)
	}()
	if err := runtime.connect(ctx, from.URL, piEndpoint(to.URL, "CENTRAL")); err != nil {
		return previews, err
	}
	sync := api.AssetSync{
		Name: "model", Source: "source", Destination: "destination", SourcePath: `\\AF01\Plant`, DestinationPath: `\\AF01\Plant`,
		Policies: api.Policies{CreateMissing: new(api.Manual)},
	}
	for i, server := range []*pi.Server{source, destination} {
		if err := server.LoadAF(strings.NewReader(generatedModel(elements))); err != nil {
			return previews, err
		}
		started, before := time.Now(), source.Stats().Requests+destination.Stats().Requests
		preview, err := runtime.Client().PreviewAssets(ctx, api.AssetPreviewRequest{Sync: sync, Pin: &api.Pin{Renew: true}})
		if err != nil {
			return previews, err
		}
		previews[i] = assetPreview{took: time.Since(started), requests: source.Stats().Requests + destination.Stats().Requests - before}
		if counted := []int{preview.Counts.Missing, preview.Counts.Found}[i]; counted != preview.Counts.Total || counted < elements*(attributesPerElement-staticAttributes) {
			return previews, fmt.Errorf("the preview is wrong: %s", preview.Changes.Summary)
		}
	}
	if started := time.Now(); walk {
		var walked int
		walked, err = (&site{piURL: from.URL}).walkElements(ctx, "assetdatabases/P1RDQUYwMVxQTEFOVA")
		if previews[0].walk = time.Since(started); err == nil && walked != elements*attributesPerElement {
			err = fmt.Errorf("the walk found %d attributes", walked)
		}
	}
	return previews, err
}

// generatedModel is an export of so many elements in areas, each of which names points of its own.
func generatedModel(elements int) string {
	var x strings.Builder
	x.WriteString(`<AF Database="Plant"><AFElementTemplate><Name>Unit</Name>`)
	for n := range attributesPerElement {
		reference := `<DataReference>PI Point</DataReference>`
		if n < staticAttributes {
			reference = `<Value>1</Value>`
		}
		fmt.Fprintf(&x, `<AFAttributeTemplate><Name>A%02d</Name>%s</AFAttributeTemplate>`, n, reference)
	}
	x.WriteString(`</AFElementTemplate>`)
	for e, tag := 0, 0; e < elements; e++ {
		fmt.Fprintf(&x, `<AFElement><Name>E%d</Name><Template>Unit</Template><AFAttribute><Name>A00</Name><Value>%[1]d</Value></AFAttribute>`, e)
		for n := staticAttributes; n < attributesPerElement; n++ {
			tag++
			fmt.Fprintf(&x, `<AFAttribute><Name>A%02d</Name><ConfigString>\\PISRV01\SIM.%07d</ConfigString></AFAttribute>`, n, tag)
		}
		// The first of each area holds the others.
		if e%elementsPerArea != 0 {
			x.WriteString(`</AFElement>`)
		}
		if (e+1)%elementsPerArea == 0 {
			x.WriteString(`</AFElement>`)
		}
	}
	return x.String() + `</AF>`
}

// walkElements counts the attributes below a database or element.
func (s *site) walkElements(ctx context.Context, parent string) (attributes int, err error) {
	list := func(route string) (reply struct{ Items []struct{ WebID string } }, err error) {
		err = s.getPI(ctx, route, func(body io.Reader) error { return json.NewDecoder(body).Decode(&reply) })
		return reply, err
	}
	children, err := list(parent + "/elements?selectedFields=Items.WebId")
	for _, child := range children.Items {
		own, ownErr := list("elements/" + child.WebID + "/attributes")
		below, belowErr := s.walkElements(ctx, "elements/"+child.WebID)
		if attributes, err = attributes+len(own.Items)+below, errors.Join(ownErr, belowErr); err != nil {
			break
		}
	}
	return attributes, err
}
