package pi

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func numbered(n int, format string) (text string) {
	for i := range n {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestAModelPastTheLimitIsRefused(t *testing.T) {
	const limit = 1000
	long := strings.Repeat("x", 20*bytesPerAsset)
	template := `<AFElementTemplate><Name>T</Name>` + numbered(30, `<AFAttributeTemplate><Name>A%d</Name></AFAttributeTemplate>`) + `</AFElementTemplate>`
	templated := func(n int) string {
		return template + numbered(n, `<AFElement><Name>E%d</Name><Template>T</Template></AFElement>`)
	}
	within := func(attributes string) string { return `<AFElement><Name>E</Name>` + attributes + `</AFElement>` }
	for _, c := range []struct {
		name, model string
		// early says that no attribute is read.
		fits, early bool
	}{
		{name: "what fits is read", model: templated(25), fits: true},
		{name: "elements count", model: numbered(limit, `<AFElement><Name>E%d</Name></AFElement>`), early: true},
		{name: "templates tell of their attributes ahead", model: templated(40), early: true},
		{name: "attributes without a template count", model: within(numbered(limit, `<AFAttribute><Name>A%d</Name></AFAttribute>`))},
		{name: "long texts count", model: numbered(50, `<AFElement><Name>E%d</Name><Description>`+long+`</Description></AFElement>`), early: true},
		{name: "long values count", model: within(numbered(50, `<AFAttribute><Name>A%d</Name><Type>String</Type><Value type="String">`+long+`</Value></AFAttribute>`))},
	} {
		t.Run(c.name, func(t *testing.T) {
			var listed atomic.Bool
			p := newPlant(t, sim.Config{}, func(h http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					listed.CompareAndSwap(false, strings.HasSuffix(r.URL.Path, "/elementattributes"))
					h.ServeHTTP(w, r)
				})
			})
			must(t, p.sim.LoadAF(strings.NewReader(`<AF Database="Plant">`+c.model+`</AF>`)))
			for _, thorough := range []bool{false, true} {
				query := connector.AssetQuery{Path: series.AssetPath{"AF01", "Plant"}, Attributes: true, Values: true, Thorough: thorough}
				if _, err := p.readAssets(t.Context(), query, limit); c.fits {
					must(t, err)
				} else if err == nil || !strings.Contains(err.Error(), "more than 1,000 objects") {
					t.Errorf("thorough %v: %v", thorough, err)
				}
			}
			if listed.Load() == c.early {
				t.Errorf("attributes were listed: %v", listed.Load())
			}
		})
	}
}
