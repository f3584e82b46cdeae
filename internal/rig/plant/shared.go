package plant

import (
	"crypto/rand"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

// NewSharedRuntime is NewRuntime for one that also listens on loopback.
func NewSharedRuntime(t testing.TB) *Runtime {
	t.Helper()
	return NewRuntimeWith(t, service.Config{Network: service.Network{Listen: "127.0.0.1:0"}})
}

// URL is where a shared runtime listens.
func (r *Runtime) URL() string {
	r.t.Helper()
	runtime, err := r.Runtime(r.t.Context())
	Must(r.t, err)
	return runtime.Address
}

// Token returns the text of a new token.
func (r *Runtime) Token(name string, role api.Role) string {
	r.t.Helper()
	token, err := r.CreateToken(r.t.Context(), api.TokenRequest{Name: name, Role: role})
	Must(r.t, err)
	return token.Text
}

// As returns a shared runtime as the holder of a new token reaches it.
func (r *Runtime) As(role api.Role) *Runtime {
	r.t.Helper()
	remote := *r
	var err error
	remote.Client, err = client.New(r.URL(), r.Token(rand.Text(), role))
	Must(r.t, err)
	return &remote
}
