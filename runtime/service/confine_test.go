package service_test

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

// refusedStart returns why a runtime does not start.
func refusedStart(t *testing.T, config service.Config) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	config.Log, config.Ready = slog.New(slog.DiscardHandler), stop
	err := service.Run(ctx, config)
	if err == nil {
		t.Fatal("the runtime started")
	}
	return err.Error()
}

func TestUnsafeOrMistakenSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	dir := home.Dir(filepath.Join(parent, "home"))
	for _, test := range []struct {
		name   string
		config service.Config
		says   string
	}{
		{"a port alone", service.Config{Network: service.Network{Listen: "8443"}}, "not a host and a port"},
		{"TLS with nothing to listen on", service.Config{Network: service.Network{CertFile: "a", KeyFile: "b"}}, "need --listen"},
		{"a certificate that is not there", service.Config{Network: service.Network{Listen: "127.0.0.1:0", CertFile: "a", KeyFile: "b"}}, "load --tls-cert"},
		{"a URL for a host", service.Config{AllowHosts: []string{"https://pi.example.com"}}, "--allow-host"},
		{"a folder that is not there", service.Config{AllowFolders: []string{filepath.Join(parent, "none")}}, "create it"},
		{"a folder that holds the home", service.Config{AllowFolders: []string{parent}}, "overlaps the home"},
		{"the home", service.Config{AllowFolders: []string{string(dir)}}, "overlaps the home"},
		{"a short key", service.Config{Keys: service.Keys{Current: "c2hvcnQ="}}, "TAGSYNC_KEY does not hold a key of 32 bytes"},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.config.Home = dir
			plant.Contains(t, refusedStart(t, test.config), test.says)
		})
	}
}

func TestEndpointsNameOnlyAllowedHosts(t *testing.T) {
	t.Parallel()
	p := plant.New(t, "A")
	host := func(h *plant.Host) string { return strings.TrimPrefix(h.URL, "http://") }
	r := plant.NewRuntimeWith(t, service.Config{AllowHosts: []string{host(p.Source), host(p.Destination)}})
	other := plant.NewHost(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that is not allowed was called") }))
	for path, edit := range map[string]func(source, destination *api.Endpoint) *api.Endpoint{
		"pi.url":              func(e, _ *api.Endpoint) *api.Endpoint { e.PI.URL = other.URL; return e },
		"pi.proxy.url":        func(e, _ *api.Endpoint) *api.Endpoint { e.PI.Proxy = &api.Proxy{URL: other.URL}; return e },
		"cdf.oauth.token_url": func(_, e *api.Endpoint) *api.Endpoint { e.CDF.OAuth.TokenURL = other.URL; return e },
		"pi.kerberos.kdcs.0": func(e, _ *api.Endpoint) *api.Endpoint {
			e.PI.Basic, e.PI.Kerberos = nil, &api.Kerberos{Username: "svc", Realm: "PLANT.TEST", Password: new("secret"), KDCs: []string{host(other)}}
			return e
		},
	} {
		e := *edit(new(p.SourceEndpoint()), new(p.DestinationEndpoint()))
		_, checkErr := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: e})
		_, putErr := r.Endpoints().Put(t.Context(), "", api.Write[api.Endpoint]{Spec: e})
		for _, err := range []error{checkErr, putErr} {
			plant.WantError(t, err, api.Forbidden, path, host(other), "--allow-host")
		}
	}
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	r.Apply(plant.Pattern())

	r.Stop()
	r.Config.AllowHosts = []string{host(p.Source)}
	r.Start()
	p.Destination.Intercept(other.Server.ServeHTTP)
	_, err := r.TryPlan(plant.Pattern())
	plant.WantError(t, err, api.EndpointFailed, "destination", "--allow-host")
}

func TestFilesStayUnderAllowedFolders(t *testing.T) {
	t.Parallel()
	allowed, outside := t.TempDir(), t.TempDir()
	r, pattern := plant.NewRuntimeWith(t, service.Config{AllowFolders: []string{allowed}}), plant.Pattern()
	r.PutEndpoint(plant.New(t, "A").SourceEndpoint())
	pattern.Destination = "local"
	stage := func(file string) api.Endpoint { return api.Endpoint{Name: "local", Stage: &api.Stage{File: &file}} }
	if os.Symlink(outside, filepath.Join(allowed, "way-out")) != nil {
		t.Skip("this account cannot make symbolic links")
	}
	plant.Must(t, os.Mkdir(r.Home.File("stage"), 0o700))
	plant.Must(t, os.Symlink(filepath.Join(outside, "new.db"), filepath.Join(allowed, "dangling.db")))
	plant.Must(t, os.Symlink(filepath.Join("..", "tagsync.db"), r.Home.File("stage", "store.db")))

	for _, test := range []struct {
		name, file string
		code       api.Code
		says       string
	}{
		{"another folder", filepath.Join(outside, "a.db"), api.Forbidden, "--allow-folder"},
		{"one whose name starts alike", filepath.Join(allowed+"2", "a.db"), api.Forbidden, "--allow-folder"},
		{"the runtime's own store", r.Home.File("tagsync.db"), api.Forbidden, "--allow-folder"},
		{"a path that climbs out", allowed + "/../a.db", api.Invalid, "plain path"},
		{"a linked folder", filepath.Join(allowed, "way-out", "a.db"), api.EndpointFailed, "escapes"},
		{"a link to a file that is yet to be made", filepath.Join(allowed, "dangling.db"), api.EndpointFailed, "escapes"},
		{"a link in the home", "store.db", api.EndpointFailed, "escapes"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: stage(test.file)})
			plant.WantError(t, err, test.code, "stage.file", test.says)
		})
	}

	r.PutEndpoint(stage(filepath.Join(allowed, "later", "a.db")))
	plan := r.Plan(pattern)
	plant.Must(t, os.Symlink(outside, filepath.Join(allowed, "later")))
	if _, err := r.TryApply(pattern, plan); err == nil {
		t.Error("a link that was made after the plan is followed")
	}
	made, err := os.ReadDir(outside)
	plant.Must(t, err)
	plant.Equal(t, "files made outside", len(made), 0)

	plant.Must(t, os.Remove(filepath.Join(allowed, "later")))
	r.Apply(pattern)
	_, err = os.Stat(filepath.Join(allowed, "later", "a.db"))
	plant.Must(t, err)

	r.Stop()
	r.Config.AllowFolders = nil
	r.Start()
	_, err = r.TryPlan(pattern)
	plant.WantError(t, err, api.EndpointFailed, "destination", "--allow-folder")
}
