package cdf

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// definitions is one of the two ways in which CDF keeps tags. Datapoints are the same for both.
type definitions interface {
	connector.Definitions
	// vet adds the faults that are particular to it.
	vet(ctx context.Context, subjects []connector.Subject, verdicts []connector.Verdict) error
}

var _ connector.Vetter = (*Destination)(nil)

// Vet implements connector.Vetter. It replaces each object's catalogue unit with the id that CDF will hold.
func (d *Destination) Vet(ctx context.Context, subjects []connector.Subject) (verdicts []connector.Verdict, err error) {
	verdicts = make([]connector.Verdict, len(subjects))
	for i, s := range subjects {
		if verdicts[i], err = d.vetUnit(ctx, s); err != nil {
			return nil, err
		}
	}
	if err := d.vet(ctx, subjects, verdicts); err != nil {
		return nil, err
	}
	return verdicts, nil
}
