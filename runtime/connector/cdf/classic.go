package cdf

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// valuesPerClause is the most that one "in" filter on time series takes.
const valuesPerClause = 100

// classic keeps tags as time series that have no node.
type classic struct{ *Destination }

// named finds series by name, which CDF can do only through a list.
func (d classic) named(ctx context.Context, names, properties []string) (map[string][]plan.Existing, error) {
	return matchNames(ctx, d.Destination, names, func(ctx context.Context, names []string) ([]plan.Existing, error) {
		var clauses []filter
		for chunk := range slices.Chunk(names, valuesPerClause) {
			clauses = append(clauses, oneOf(chunk, "name"))
		}
		found, err := listAll(func(cursor string) (items[timeSeries], error) {
			return list[timeSeries](ctx, d.Destination, d.postJSON("/timeseries/list", struct {
				Filter filter `json:"advancedFilter"`
				paging
			}{filter{"or": clauses}, paging{objectsPerRequest, cursor}}))
		})
		if err != nil {
			return nil, fmt.Errorf("look up time series by name: %w", err)
		}
		// The series of a node cannot be edited as one.
		return d.describe(ctx, slices.DeleteFunc(found, func(t timeSeries) bool { return t.InstanceID != instanceID{} }), properties)
	})
}

// describe looks up data sets only if they are asked for, as that needs a further right.
func (d classic) describe(ctx context.Context, all []timeSeries, properties []string) ([]plan.Existing, error) {
	described, names := make([]plan.Existing, len(all)), map[int64]string{}
	for i := range all {
		described[i] = all[i].existing()
		if id := all[i].DataSetID; id != 0 && slices.Contains(properties, api.CDFDataSet) {
			// This stays for one that has no external id, or that the client may not see.
			names[id] = "(id " + formatID(id) + ")"
		}
	}
	var ids []reference
	for id := range maps.Keys(names) {
		ids = append(ids, reference{ID: id})
	}
	sets, err := d.dataSets(ctx, ids)
	for _, set := range sets {
		if set.ExternalID != "" {
			names[set.ID] = set.ExternalID
		}
	}
	for i := range all {
		if name, ok := names[all[i].DataSetID]; ok {
			described[i].Properties[api.CDFDataSet] = name
		}
	}
	return described, err
}

// saveInDataSets saves what build makes of each item, given the id of the data set that it names. An unknown one fails its item alone.
func saveInDataSets[T identified](ctx context.Context, d classic, path string, names []string, build func(i int, dataSet int64) T) ([]connector.Outcome, error) {
	ids, err := d.dataSetIDs(ctx, names)
	if err != nil {
		return nil, err
	}
	outcomes, all := make([]connector.Outcome, len(names)), make([]T, 0, len(names))
	for i, name := range names {
		if name != "" && ids[name] == 0 {
			outcomes[i].Err = d.unknownDataSet(name)
		} else {
			all = append(all, build(i, ids[name]))
		}
	}
	saved, err := save(ctx, d.Destination, path, all)
	if err != nil {
		return nil, err
	}
	return fillIn(outcomes, saved), nil
}

// fillIn puts the outcomes of the items that were sent between those of the items that had failed before.
func fillIn(outcomes, sent []connector.Outcome) []connector.Outcome {
	for i := range outcomes {
		if outcomes[i].Err == nil {
			outcomes[i], sent = sent[0], sent[1:]
		}
	}
	return outcomes
}
