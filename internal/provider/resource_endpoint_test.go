package provider_test

import (
	"net/http"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

const password, clientSecret = "pi.basic.password_wo", "cdf.oauth.client_secret_wo"

func TestSecrets(t *testing.T) {
	s := newScenario(t, "A")
	s.pollOnly()
	updatedAt := statecheck.CompareValue(compare.ValuesDiffer())
	stamped := func() resource.TestStep {
		return resource.TestStep{ConfigStateChecks: []statecheck.StateCheck{updatedAt.AddStateValue(source, tfjsonpath.New("secret_updated_at"))}}
	}
	noPassword := func(c *plant.Config) { c.Source.PI.Basic.Password = nil }
	s.run(
		step{name: "null on create", try: noPassword, fails: &message{password, "needs its secret"}},
		step{name: "create", base: stamped(), after: s.flows()},
		step{
			name: "rotation", plans: actions{source: update, destination: update}, base: stamped(),
			before: func() { s.PI.SetPassword("second"); s.RotateClientSecret("third") },
			edit: func(c *plant.Config) {
				c.Source.PI.Basic.Password, c.Destination.CDF.OAuth.ClientSecret = new("second"), new("third")
			},
			after: s.flows(),
		},
		step{name: "null on a URL edit", try: func(c *plant.Config) { noPassword(c); c.Source.PI.URL += "/" }, fails: &message{password, "never sent to other settings"}},
		step{name: "null keeps the stored one", try: noPassword, plans: actions{}, after: s.flows()},
		step{name: "null on replace", try: noPassword, base: resource.TestStep{Taint: []string{source}}, fails: &message{password, "needs its secret"}},
	)
}

func TestBadEndpoint(t *testing.T) {
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>Welcome</html>")) })
	for _, test := range []struct {
		name  string
		spoil func(*scenario)
		want  message
	}{
		{"a host that never answers", func(s *scenario) { s.Source.Intercept(plant.Stall) }, message{"pi.url", "did not answer in time"}},
		{"a closed port", func(s *scenario) { s.config.Source.PI.URL = plant.ClosedURL(s.t) }, message{"pi.url", "cannot reach"}},
		{"a wrong password", func(s *scenario) { s.PI.SetPassword("other") }, message{password, "login was refused"}},
		{"an unknown archive", func(s *scenario) { s.config.Source.PI.DataArchive = "NOPE" }, message{"pi.data_archive", "[PISRV01]"}},
		{"an untrusted certificate", func(s *scenario) {
			url, _ := s.Source.Secure(s.t)
			s.config.Source.PI.URL = url + "/piwebapi"
		}, message{"pi.ca_certificate", "not trusted"}},
		{"a web page", func(s *scenario) { s.Source.Intercept(page) }, message{"pi.url", "is not PI Web API"}},
		{"a URL without /piwebapi", func(s *scenario) { s.config.Source.PI.URL = s.Source.URL }, message{"pi.url", "is not PI Web API"}},
		{"a wrong client secret", func(s *scenario) { s.RotateClientSecret("other") }, message{clientSecret, "login was refused"}},
		{"a closed port at CDF", func(s *scenario) { s.config.Destination.CDF.URL = plant.ClosedURL(s.t) }, message{"cdf.url", "cannot reach"}},
		{"a closed port at the identity provider", func(s *scenario) {
			s.config.Destination.CDF.OAuth.TokenURL = plant.ClosedURL(s.t)
		}, message{"cdf.oauth.token_url", "Check the token URL"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScenario(t, "A")
			test.spoil(s)
			s.run(step{name: "first plan", fails: &test.want, after: func() { s.wantNames() }})
		})
	}
}

func TestOwnCertificateAuthority(t *testing.T) {
	s := newScenario(t, "A")
	piURL, piAuthority := s.Source.Secure(t)
	cdfURL, cdfAuthority := s.Destination.Secure(t)
	pi, cdf := s.config.Source.PI, s.config.Destination.CDF
	pi.URL, pi.CACertificate = piURL+"/piwebapi", &piAuthority
	cdf.URL, cdf.OAuth.TokenURL, cdf.CACertificate = cdfURL, cdfURL+"/token", &cdfAuthority
	s.run(step{name: "create", after: s.flows()})
}
