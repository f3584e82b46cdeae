package assets_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// held is an asset as another client finds it.
type held struct {
	id, name, parent string
	metadata         map[string]string
	tags             []string
}

// byPath keys assets by the names that lead to them.
func byPath(all map[string]*held) map[string]held {
	paths := map[string]held{}
	for _, a := range all {
		path := a.name
		for above := all[a.parent]; above != nil; above = all[above.parent] {
			path = above.name + `\` + path
		}
		slices.Sort(a.tags)
		paths[path] = *a
	}
	return paths
}

func classicAssets(f *fixture) (api.Endpoint, func() map[string]held) {
	f.Destination.Intercept(spectest.CDFIfPresent(f.t, f.Destination.Server).ServeHTTP)
	return f.DestinationEndpoint(), func() map[string]held {
		var assets, series struct {
			Items []struct {
				ID, ParentID, AssetID int64
				Name, ExternalID      string
				Metadata              map[string]string
			}
		}
		f.Call("/assets/list", object{}, &assets)
		f.Call("/timeseries/list", object{}, &series)
		all := map[string]*held{}
		for _, a := range assets.Items {
			all[fmt.Sprint(a.ID)] = &held{id: fmt.Sprint(a.ID), name: a.Name, parent: fmt.Sprint(a.ParentID), metadata: map[string]string{}}
			for key, value := range a.Metadata {
				all[fmt.Sprint(a.ID)].metadata[strings.TrimPrefix(key, "af:")] = value
			}
		}
		for _, t := range series.Items {
			if a := all[fmt.Sprint(t.AssetID)]; a != nil {
				a.tags = append(a.tags, t.ExternalID)
			}
		}
		return byPath(all)
	}
}

func nodeAssets(f *fixture) (api.Endpoint, func() map[string]held) {
	f.Destination.Intercept(spectest.CDFIfPresent(f.t, f.Destination.Server).ServeHTTP)
	type relation struct{ ExternalID string }
	type properties struct {
		Name   string
		Parent relation
		Assets []relation
	}
	nodes := func(view string) map[string]properties {
		var reply struct {
			Items []struct {
				ExternalID string
				Properties map[string]map[string]properties
			}
		}
		f.Call("/models/instances/list", object{"sources": []object{{"source": object{"type": "view", "space": "cdf_cdm", "externalId": view, "version": "v1"}}}}, &reply)
		all := map[string]properties{}
		for _, n := range reply.Items {
			all[n.ExternalID] = n.Properties["cdf_cdm"][view+"/v1"]
		}
		return all
	}
	return f.NewSpace().Endpoint(), func() map[string]held {
		all := map[string]*held{}
		for id, p := range nodes("CogniteAsset") {
			all[id] = &held{id: id, name: p.Name, parent: p.Parent.ExternalID}
		}
		for key, p := range nodes("CogniteTimeSeries") {
			for _, a := range p.Assets {
				all[a.ExternalID].tags = append(all[a.ExternalID].tags, key)
			}
		}
		return byPath(all)
	}
}

func namespaceAssets(f *fixture) (api.Endpoint, func() map[string]held) {
	return assetsIn(plant.NewNamespace(f.t))
}

func assetsIn(namespace *plant.Namespace) (api.Endpoint, func() map[string]held) {
	return namespace.Endpoint(), func() map[string]held {
		var assets []struct {
			ID                         string
			Metadata, StreamReferences []struct{ Name, Value, StreamID string }
		}
		namespace.Call(http.MethodGet, "/Assets", nil, &assets)
		paths := map[string]held{}
		for _, a := range assets {
			h := held{id: a.ID, metadata: map[string]string{}}
			for _, item := range a.Metadata {
				h.metadata[item.Name] = item.Value
			}
			for _, reference := range a.StreamReferences {
				h.tags = append(h.tags, reference.StreamID)
			}
			slices.Sort(h.tags)
			paths[h.metadata["__Path"]] = h
		}
		return paths
	}
}

// newPlainFixture syncs to a destination without AF, which has the tags already, keyed by their numbers.
func newPlainFixture(t *testing.T, open func(*fixture) (api.Endpoint, func() map[string]held)) (*fixture, func() map[string]held) {
	f := newFixture(t)
	endpoint, read := open(f)
	f.connect(endpoint)
	pattern := plant.Pattern()
	pattern.Destination, pattern.Mapping = endpoint.Name, &mapping.Spec{Key: new("[tag.name | trim_prefix('SIM.000000')]")}
	f.runtime.Apply(pattern)
	f.sync.Destination, f.sync.DestinationPath, f.sync.EventFramesFrom, f.sync.Patterns = endpoint.Name, `Acme\A`, nil, []string{pattern.Name}
	return f, read
}

func tagsByPath(assets map[string]held) map[string]string {
	tags := map[string]string{}
	for path, a := range assets {
		if rest, below := strings.CutPrefix(path, `Acme\A\`); below {
			tags[rest] = strings.Join(a.tags, " ")
		}
	}
	return tags
}

func TestDestinationsWithoutAF(t *testing.T) {
	for name, c := range map[string]struct {
		open func(*fixture) (api.Endpoint, func() map[string]held)
		// inlet has a tag that a pump has too.
		inlet    string
		metadata bool
	}{
		"CDF": {classicAssets, "", true}, "a CDF space": {nodeAssets, "", false}, "CDS": {namespaceAssets, "1", true},
	} {
		t.Run(name, func(t *testing.T) {
			f, read := newPlainFixture(t, c.open)
			f.model.Edit("South", `{"Description":"`+strings.Repeat("é", 70_000)+`"}`)
			plant.Contains(t, warnings(f.apply()), "South: description", "Temperature")
			before := read()
			plant.Equal(t, "assets and their tags", tagsByPath(before), map[string]string{"North": "3 4", `North\P-1`: "1 5", `North\P-2`: "2", "South": "", `South\Inlet`: c.inlet})
			if pump := before[`Acme\A\North\P-1`].metadata; c.metadata {
				plant.Equal(t, "static values", []string{pump["Maker"], pump["Duty"], pump["Flow|Limit"], pump["__Template"]}, []string{"Müller & Co", "Lead", "55.5", "Pump"})
			}

			reshape(f.model)
			plant.Equal(t, "orphans", short(f.apply().Changes.Orphan), []string{`South\Inlet`})
			f.sync.DeleteRemoved = new(api.Manual)
			plant.Equal(t, "deletions", short(f.apply().Assets.Delete), []string{`South\Inlet`})
			after := read()
			plant.Equal(t, "assets and their tags", tagsByPath(after), map[string]string{"South": "", `South\Inlet`: "3 4", `South\P-1`: "1", "West": "", `West\P-2`: "2 5"})
			plant.Equal(t, "the moved pump's id", after[`Acme\A\West\P-2`].id, before[`Acme\A\North\P-1`].id)
			plant.Equal(t, "a removed value", after[`Acme\A\West\P-2`].metadata["Maker"], "")

			f.withstandsEmptyList(f.Source, "/elementattributes")
			f.withstandsEmptyList(f.Source, "/elements")

			f.model.Delete(`West\P-2|Rate|Backup`)
			f.model.Delete("South")
			f.apply()
			plant.Equal(t, "assets and their tags", tagsByPath(read()), map[string]string{"West": "", `West\P-2`: "2"})

			// A runtime that has lost its pairs finds the assets by their ids.
			plant.Must(t, f.runtime.AssetSyncs().Delete(t.Context(), f.sync.Name))
			f.sync.Name = "again"
			again := f.apply().Changes
			plant.Equal(t, "creations and adoptions", []int{again.CreateCount, again.AdoptCount}, []int{0, 2})
		})
	}
}

func TestWhatOthersHaveInCDFStays(t *testing.T) {
	f, read := newPlainFixture(t, classicAssets)
	var made struct{ Items []struct{ ID int64 } }
	f.Call("/assets", object{"items": []object{{"name": "Theirs", "externalId": "theirs"}}}, &made)
	f.Call("/timeseries/update", object{"items": []object{{"externalId": "2", "update": object{"assetId": object{"set": made.Items[0].ID}}}}}, nil)
	first := f.apply()
	plant.Contains(t, first.Names.Conflicts["link of 2"], "belongs to the asset theirs")
	plant.Equal(t, "their tags", read()["Theirs"].tags, []string{"2"})

	inlet := first.Changes.Create[plant.ExampleDatabase+`\South\Inlet`]
	f.Call("/assets/update", object{"items": []object{{"externalId": inlet, "update": object{"metadata": object{"add": object{"owner": "them"}}}}}}, nil)
	f.Call("/assets", object{"items": []object{{"name": "Valve", "parentExternalId": inlet}}}, nil)
	f.model.Add(`South\Inlet`, "attributes", `{"Name":"Size"}`)
	f.apply()
	plant.Equal(t, "metadata", slices.Sorted(maps.Keys(read()[`Acme\A\South\Inlet`].metadata)), []string{"Size", "owner"})

	f.model.Delete(`South\Inlet`)
	f.sync.DeleteRemoved = new(api.Manual)
	record, err := f.runtime.TryApplyAssets(f.sync, f.plan())
	plant.Must(t, err)
	plant.Contains(t, fmt.Sprint(record.Warnings), "has children")
	plant.Equal(t, "their asset", read()[`Acme\A\South\Inlet\Valve`].name, "Valve")
}
