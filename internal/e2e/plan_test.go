package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

var (
	planID   = map[string]any{"plan_id": "${plantimestamp()}"}
	applying = map[string]any{"applying": "${terraform.applying}"}
)

func newerPlan(s *site) {
	// plantimestamp() counts whole seconds.
	second := time.Now().Unix()
	plant.Await(s.t, "the next second", func() bool { return time.Now().Unix() > second })
	s.terraform("plan", "-out=newer")
	plant.Equal(s.t, "the newer plan's late tag", s.shown("newer").Changes.Create["LATE"], "pi:LATE")
}

func editEndpointElsewhere(s *site) {
	e := s.SourceEndpoint()
	e.PI.URL += "/"
	_, err := s.Client().Endpoints().Put(s.t.Context(), e.Name, api.Write[api.Endpoint]{Spec: e})
	plant.Must(s.t, err)
}

func TestSavedPlanCreatesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name     string
		first    bool
		provider map[string]any
		flag     string
		// meanwhile runs once the late tag exists. refusal is set where nothing may be created.
		meanwhile func(*site)
		refusal   string
	}{
		{name: "a first plan", first: true},
		{name: "a first plan after a restart", first: true, meanwhile: func(s *site) { plant.Must(s.t, s.Close()) }},
		{name: "replacing the pattern", flag: "-replace=" + plant.PatternAddress},
		{name: "replacing an endpoint", flag: "-replace=" + plant.SourceAddress},
		{name: "without a refresh", flag: "-refresh=false"},
		{name: "with a target", flag: "-target=" + plant.PatternAddress},
		{name: "after a newer plan", meanwhile: newerPlan},
		{name: "a first plan after a newer one", first: true, meanwhile: newerPlan, refusal: "inconsistent final plan"},
		{name: "a first plan after a newer one, with plan_id", first: true, provider: planID, meanwhile: newerPlan},
		{name: "replacing the pattern, with plan_id", provider: planID, flag: "-replace=" + plant.PatternAddress},
		{name: "with applying", provider: applying},
		{name: "after an endpoint changed", meanwhile: editEndpointElsewhere, refusal: "inconsistent final plan"},
		{name: "after an endpoint changed, with applying", provider: applying, meanwhile: editEndpointElsewhere, refusal: "Nothing was written; plan again"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			if s.config.Provider = test.provider; !test.first {
				s.apply()
			}
			s.AddTags("SEEN")
			s.terraform(strings.Fields("plan -out=reviewed " + test.flag)...)
			plant.Equal(t, "tags shown", s.shown("reviewed").Changes.Create, map[string]string{"SEEN": "pi:SEEN"})
			if s.AddTags("LATE"); test.meanwhile != nil {
				test.meanwhile(s)
			}
			plant.Equal(t, "writes before the apply", s.CDF.Stats().Writes, 0)
			if test.refusal == "" {
				s.terraform("apply", "reviewed")
				s.WantKeys("pi:SEEN")
			} else {
				plant.Contains(t, s.run(1, s.Terraform, "apply", "reviewed"), test.refusal)
				s.WantKeys()
			}
			s.apply()
			s.WantKeys("pi:LATE", "pi:SEEN")
		})
	}
}

func TestPlainApplyCreatesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "SEEN")
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if s.PI.ServeHTTP(w, r); strings.HasSuffix(r.URL.Path, "/points") {
			s.Source.Restore()
			s.AddTags("LATE")
		}
	})
	s.apply()
	s.WantKeys("pi:SEEN")
	plant.Contains(t, s.run(2, s.Terraform, "plan", "-detailed-exitcode"), `"LATE" = "pi:LATE"`)
}

func TestValidateNeedsNothingRunning(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Extra = "variable \"insecure\" { type = bool }\n" + strings.Replace(plant.Block(`resource "tagsync_endpoint" "lab"`, api.Endpoint{Name: "lab", PI: &api.PI{
		URL: "http://pi.invalid/piwebapi", DataArchive: "A", Basic: &api.Basic{Username: "svc"}, Connection: api.Connection{AllowHTTP: new(false)},
	}}), "false", "var.insecure", 1)
	s.terraform("validate")

	s.config.Pattern.Mapping = &mapping.Spec{Key: new("[tag.nope]")}
	output := s.run(1, s.Terraform, "validate")
	plant.Contains(t, output, "mapping.key", "unknown token [tag.nope]")
	plant.Equal(t, "errors", strings.Count(output, "Error:"), 1)
	plant.Equal(t, "a home was made", exists(string(s.Home)), false)
}

func TestEveryWarningIsShown(t *testing.T) {
	t.Parallel()
	s := newSite(t, "CLASH", "WORDY")
	s.CreateSeries(plant.Series{ExternalID: "pi:CLASH", IsString: true})
	s.config.Pattern.Tags, s.config.Pattern.CreateMissing = []string{"NOPE"}, nil
	s.config.Pattern.Mapping = &mapping.Spec{Properties: map[string]string{"unit": strings.Repeat("u", 40)}}
	plant.Contains(t, s.terraform("plan"), "may not read (1): NOPE", "WORDY: unit", "Tags in conflict", "Missing tags")
}
