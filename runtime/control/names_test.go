package control_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestNamesAndReferences(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	putEndpoint := func(stored, name string) error {
		e := p.SourceEndpoint()
		e.Name = name
		_, err := r.Endpoints().Put(t.Context(), stored, api.Write[api.Endpoint]{Spec: e})
		return err
	}
	createTask := func(pattern string) error {
		_, err := r.Tasks().Put(t.Context(), "", api.Write[api.Task]{Spec: api.Task{Name: "second", Pattern: pattern, HistoryStart: "*"}})
		return err
	}
	plan := func(source, destination string) error {
		pattern := plant.Pattern()
		pattern.Source, pattern.Destination = source, destination
		_, err := r.TryPlan(pattern)
		return err
	}
	for _, test := range []struct {
		name       string
		err        error
		code       api.Code
		path, says string
	}{
		{"a name is unique in any case", putEndpoint("", "PLANT"), api.Conflict, "name", "terraform import tagsync_endpoint"},
		{"a rename takes no other's name", putEndpoint("plant", "cloud"), api.Conflict, "name", `"cloud"`},
		{"only what exists is replaced", putEndpoint("gone", "gone"), api.NotFound, "", `no endpoint named "gone"`},
		{"a task needs its pattern", createTask("gone"), api.Invalid, "pattern", `no pattern named "gone"`},
		{"a pattern has one task", createTask("BOILERS"), api.Conflict, "pattern", `"feed" already feeds`},
		{"a pattern needs its endpoints", plan("plant", "gone"), api.EndpointFailed, "destination", `no endpoint named "gone"`},
		{"CDF is no source", plan("cloud", "cloud"), api.Invalid, "source", "cannot be a source"},
	} {
		t.Run(test.name, func(t *testing.T) { plant.WantError(t, test.err, test.code, test.path, test.says) })
	}
}

func TestOfTwoPatternsCreatedAtOnceUnderOneNameOneFails(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	elsewhere := p.DestinationEndpoint()
	elsewhere.Name, elsewhere.CDF.Project = "elsewhere", "elsewhere"
	r.PutEndpoint(elsewhere)
	first, second := plant.Pattern(), plant.Pattern()
	second.Destination = elsewhere.Name
	firstPlan, secondPlan := r.Plan(first), r.Plan(second)

	during := make(chan error, 1)
	p.Destination.Intercept(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/timeseries") {
			p.Destination.Restore()
			_, err := r.TryApply(second, secondPlan)
			during <- err
		}
		p.CDF.ServeHTTP(w, request)
	})
	_, err := r.TryApply(first, firstPlan)
	plant.Must(t, err)
	plant.WantError(t, <-during, api.Conflict, "name", `"boilers"`)
	plant.Equal(t, "series made", p.CDF.Stats().Series, 1)
}
