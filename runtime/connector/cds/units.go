package cds

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

const catalogueLife = 10 * time.Minute

// units is the namespace's catalogue.
type units struct {
	// names holds each unit's name under itself and under its abbreviation. Both have case.
	names map[string]string
	read  time.Time
}

// takes reports whether a stream of a type can have the unit.
func (u *units) takes(layoutName, unit string) bool {
	return unit == "" || (u.names[unit] != "" && layoutNamed(layoutName).numeric())
}

// catalogue is empty for a client that may not read it, whose streams then have no units.
func (d *Destination) catalogue(ctx context.Context) (*units, error) {
	if u := d.units.Load(); u != nil && time.Since(u.read) < catalogueLife {
		return u, nil
	}
	u := &units{map[string]string{}, time.Now()}
	type unit struct{ Name, Abbreviation string }
	err := list(ctx, d, "/Units", "", func(x unit) { u.names[x.Name], u.names[x.Abbreviation] = x.Name, x.Name })
	if err != nil && !hasStatus(err, http.StatusForbidden) {
		return nil, fmt.Errorf("list the units: %w", err)
	}
	d.units.Store(u)
	return u, nil
}

// Vet implements connector.Vetter.
func (d *Destination) Vet(ctx context.Context, subjects []connector.Subject) ([]connector.Verdict, error) {
	u, err := d.catalogue(ctx)
	if err != nil {
		return nil, err
	}
	verdicts := make([]connector.Verdict, len(subjects))
	for i, s := range subjects {
		verdicts[i] = u.vet(s)
	}
	return verdicts, nil
}

func (u *units) vet(s connector.Subject) (v connector.Verdict) {
	layoutName, want, have := s.Object.Type, s.Object.Properties[api.CDSUom], ""
	if e := s.Existing; e != nil {
		if e.Type == unreadable {
			return connector.Verdict{Fault: fmt.Sprintf("the client may not read the stream %q; give one of its roles that right", e.Key)}
		}
		if layoutName, have = e.Type, e.Properties[api.CDSUom]; e.Properties[discreteProperty] != "" {
			v.Unwritable = []string{api.CDSStep}
		}
	}
	takes := u.takes(layoutName, want)
	// The server may answer with the name of a unit that was given by its abbreviation.
	if want != have && (!takes || (want != "" && have != "" && u.names[want] == u.names[have])) {
		v.Unwritable = append(v.Unwritable, api.CDSUom)
	}
	switch {
	case takes || want == have || !layoutNamed(layoutName).numeric():
	case have != "":
		v.Warning = fmt.Sprintf("its unit %q is not in the CDS catalogue, so the stream keeps %q; check that they agree", want, have)
	case !s.Paired:
		v.Warning = fmt.Sprintf("its unit %q is not in the CDS catalogue, so the stream has no Uom; map Uom to a name or abbreviation from there", want)
	}
	return v
}
