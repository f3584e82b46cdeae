package api

import "testing"

func TestCDSProblems(t *testing.T) {
	checkEdits(t, func() Endpoint {
		return Endpoint{Name: "cloud", CDS: &CDS{URL: "https://cds.example.com", Tenant: "t", Namespace: "n", OAuth: CDSOAuth{ClientID: "me"}}}
	}, []edit[Endpoint]{
		{"a token URL elsewhere", func(e *Endpoint) { e.CDS.OAuth.TokenURL = new("https://idp.example.com/token") }, nil},
		{"a token URL without TLS", func(e *Endpoint) { e.CDS.OAuth.TokenURL = new("http://idp.example.com/token") }, at("cds.oauth.token_url")},
		{"no tenant", func(e *Endpoint) { e.CDS.Tenant = "" }, at("cds.tenant")},
		{"no namespace", func(e *Endpoint) { e.CDS.Namespace = "" }, at("cds.namespace")},
		{"an empty secret", func(e *Endpoint) { e.CDS.OAuth.ClientSecret = new("") }, at("cds.oauth.client_secret_wo")},
	})
}

func TestCDSIDs(t *testing.T) {
	for id, legal := range map[string]bool{"PI_srv_1": true, "BA:TEMP.1 °C": true, "a/b": false, " a": false, "a.": false, "50%": false, "a\nb": false} {
		if held, fault := CDSRules.Key.Normalize(id); (fault == "") != legal || (legal && held != id) {
			t.Errorf("%q is held as %q with the fault %q", id, held, fault)
		}
	}
}
