package pi

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestOneUnreadableAttributeHoldsUpNoOther(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		// down fails the attribute's definition too, and not only its value.
		down bool
	}{
		{name: "it is gone", status: http.StatusNotFound},
		{name: "the API lacks its type", status: http.StatusNotImplemented},
		{name: "it is forbidden", status: http.StatusForbidden},
		{name: "PI's refusal comes as a 500", status: http.StatusInternalServerError},
		{name: "an outage is no attribute's own", status: http.StatusInternalServerError, down: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var refused atomic.Pointer[string]
			p := newPlant(t, sim.Config{}, func(h http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if id := refused.Load(); id != nil && strings.Contains(r.RequestURI, *id) && (c.down || strings.Contains(r.URL.Path, "streamsets")) {
						reply(c.status, `{"Errors":["no"]}`)(w, r)
					} else {
						h.ServeHTTP(w, r)
					}
				})
			})
			must(t, p.sim.LoadAF(strings.NewReader(`<AF Database="Plant"><AFElement><Name>E</Name>`+
				numbered(2, `<AFAttribute><Name>A%d</Name><Type>Int32</Type><Value>7</Value></AFAttribute>`)+`</AFElement></AF>`)))
			model, err := p.ReadAssets(t.Context(), connector.AssetQuery{Path: series.AssetPath{"AF01", "Plant", "E"}, Attributes: true})
			must(t, err)
			attributes := model.Root.Attributes()
			refused.Store(&attributes[0].ID)
			values, err := p.AttributeValues(t.Context(), []string{attributes[0].ID, attributes[1].ID})
			if equal(t, err != nil, c.down); err == nil {
				equal(t, values, []string{"", "7"})
			}
		})
	}
}
