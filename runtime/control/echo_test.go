package control_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// An endpoint's address can lead to any server, whose pages are not for the caller to read.
func TestAReplyIsNeverEchoedWhole(t *testing.T) {
	t.Parallel()
	p, r := plant.New(t), plant.NewRuntime(t)
	long := strings.Repeat("private", 5000)
	reply := func(status, header, body string) string {
		return fmt.Sprintf("HTTP/1.1 %s\r\n%s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", status, header, len(body), body)
	}
	const asJSON = "Content-Type: application/json"
	for name, raw := range map[string]string{
		"a page":        reply("200 OK", "Content-Type: text/html", long),
		"an error page": reply("404 Not Found", "Content-Type: text/html", long),
		"an error in each API's form": reply("400 Bad Request", asJSON,
			strings.ReplaceAll(`{"Errors":["X"],"Message":"X","Reason":"X","error_description":"X"}`, "X", long)),
		"one in CDF's":     reply("400 Bad Request", asJSON, `{"error":{"code":400,"message":"`+long+`"}}`),
		"a list of names":  reply("200 OK", asJSON, strings.ReplaceAll(`{"Items":[{"Name":"X"}],"subject":"X","token_endpoint":"https://X"}`, "X", long)),
		"a status text":    reply("400 "+long, asJSON, ""),
		"a redirect":       reply("302 Found", "Location: /"+long, ""),
		"a challenge":      reply("401 Unauthorized", "WWW-Authenticate: "+long, ""),
		"a broken header":  reply("200 OK", long, ""),
		"another protocol": long + "\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := plant.NewHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					_, _ = io.WriteString(conn, raw)
					_ = conn.Close()
				}
			})).URL
			source, cluster, login, namespace := p.SourceEndpoint(), p.DestinationEndpoint(), p.DestinationEndpoint(), plant.NewNamespace(t).Endpoint()
			source.PI.URL, cluster.CDF.URL, login.CDF.OAuth.TokenURL, namespace.CDS.URL = server, server, server, server
			for _, e := range []api.Endpoint{source, cluster, login, namespace} {
				_, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: e})
				if text := fmt.Sprint(err); strings.Count(text, "private")*len("private") > 600 {
					t.Errorf("%s: an error of %d bytes: %.300s", e.Type(), len(text), text)
				} else if err == nil && name != "a list of names" {
					t.Errorf("%s: the check passes", e.Type())
				}
			}
		})
	}
}
