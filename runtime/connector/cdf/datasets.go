package cdf

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// dataSets leaves out those that do not exist.
func (d *Destination) dataSets(ctx context.Context, wanted []reference) ([]reference, error) {
	return connector.InChunks(ctx, wanted, objectsPerRequest, 1, func(ctx context.Context, chunk []reference) ([]reference, error) {
		found, err := list[reference](ctx, d, d.postJSON("/datasets/byids", items[reference]{Items: chunk, IgnoreUnknownIDs: true}))
		if err != nil {
			return nil, fmt.Errorf("look up data sets: %w", needing("datasetsAcl READ", err))
		}
		return found.Items, nil
	})
}

// dataSetIDs returns the ids of the data sets that have exactly these external ids.
func (d *Destination) dataSetIDs(ctx context.Context, names []string) (map[string]int64, error) {
	var wanted []reference
	for _, name := range distinct(names) {
		if name != "" && utf8.RuneCountInString(name) <= api.CDFRules.Key.MaxLength {
			wanted = append(wanted, reference{ExternalID: name})
		}
	}
	sets, err := d.dataSets(ctx, wanted)
	ids := make(map[string]int64, len(sets))
	for _, set := range sets {
		ids[set.ExternalID] = set.ID
	}
	return ids, err
}

func (d *Destination) unknownDataSet(name string) error {
	return fmt.Errorf("project %q has no data set with the external id %q that the client may see; create it, or change %s in mapping.properties",
		d.project, name, api.CDFDataSet)
}

// vet faults the tags whose data set does not exist.
func (d classic) vet(ctx context.Context, subjects []connector.Subject, verdicts []connector.Verdict) error {
	names := make([]string, len(subjects))
	for i, s := range subjects {
		names[i] = s.Object.Properties[api.CDFDataSet]
	}
	ids, err := d.dataSetIDs(ctx, names)
	for i, name := range names {
		if name != "" && ids[name] == 0 {
			verdicts[i].Fault = d.unknownDataSet(name).Error()
		}
	}
	return err
}
