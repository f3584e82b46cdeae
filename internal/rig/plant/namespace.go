package plant

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cds"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Namespace is a namespace of CDS, as a Target.
type Namespace struct {
	t    testing.TB
	CDS  *cds.Server
	Host *Host
}

// NewNamespace returns an empty namespace, whose tokens last as briefly as CDS allows.
func NewNamespace(t testing.TB, quirks ...string) *Namespace {
	t.Helper()
	server, err := cds.New(cds.Config{ClientID: ClientID, ClientSecret: ClientSecret, TokenLifetime: time.Minute, Quirks: quirks})
	Must(t, err)
	return &Namespace{t, server, NewHost(t, server)}
}

// Endpoint implements Target.
func (n *Namespace) Endpoint() api.Endpoint {
	return api.Endpoint{Name: "connect", CDS: &api.CDS{
		URL: n.Host.URL, Tenant: "acme", Namespace: "plants", OAuth: api.CDSOAuth{ClientID: ClientID, ClientSecret: new(ClientSecret)},
	}}
}

// Call sends a request to a path of the namespace, as another client would.
func (n *Namespace) Call(method, path string, body, reply any) {
	n.t.Helper()
	token := bearer(n.t, n.CDS, "/identity/connect/token", url.Values{"client_secret": {ClientSecret}})
	call(n.t, n.CDS, method, "/api/v1/Tenants/acme/Namespaces/plants"+path, token, body, reply)
}

// Keys implements Target.
func (n *Namespace) Keys() (keys []string) {
	n.t.Helper()
	for {
		var streams []struct{ ID string }
		if n.Call(http.MethodGet, "/Streams?count=1000&skip="+strconv.Itoa(len(keys)), nil, &streams); len(streams) == 0 {
			slices.Sort(keys)
			return keys
		}
		for _, stream := range streams {
			keys = append(keys, stream.ID)
		}
	}
}

// Events implements Target.
func (n *Namespace) Events(key string) (events []pi.Event) {
	n.t.Helper()
	var reply []struct {
		Timestamp                            time.Time
		Value                                any
		IsBad, IsQuestionable, IsSubstituted bool
		SystemStateCode                      *int
		DigitalStateName                     string
	}
	n.Call(http.MethodGet, "/Streams/"+url.PathEscape(key)+"/Data?startIndex=1970-01-01T00:00:00Z&endIndex=2100-01-01T00:00:00Z", nil, &reply)
	for _, item := range reply {
		e := pi.Event{Time: item.Timestamp, Value: item.Value, Bad: item.IsBad, Questionable: item.IsQuestionable, Substituted: item.IsSubstituted}
		switch {
		case item.SystemStateCode != nil && item.Value == nil:
			e.Value, e.Bad = pi.SystemState(item.DigitalStateName), false
		case item.DigitalStateName != "":
			e.Value = item.DigitalStateName
		}
		events = append(events, e)
	}
	return events
}
