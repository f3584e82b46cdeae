package cli_test

import (
	"os"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

func TestTokensWithAndWithoutARuntime(t *testing.T) {
	r := plant.NewSharedRuntime(t)
	isolate(t, r.Home)
	plant.Contains(t, run(t, 0, "token", "list"), "no tokens")
	r.Stop()
	t.Setenv(client.TokenVariable, run(t, 0, "token", "create", "viewer", "--role", "read", "--valid-for", "90d"))
	plant.Contains(t, run(t, 1, "token", "create", "Viewer", "--role", "apply"), "already a token")
	r.Start()
	plant.Contains(t, run(t, 1, "token", "create", "root", "--role", "owner"), "--role", `"read" or "plan" or "apply"`)
	plant.Contains(t, run(t, 1, "token", "create", "brief", "--role", "read", "--valid-for", "90"), "--valid-for", "unit")
	listed := runJSON[[]api.Token](t, 0, "token", "list")[0]
	plant.Equal(t, "hours of life", listed.ExpiresAt.Sub(listed.CreatedAt).Hours(), 90*24)

	run(t, 0, "status", "--address", r.URL())
	plant.Contains(t, run(t, 1, "stop", "--address", r.URL()), "token viewer has the role read")
	plant.Contains(t, run(t, 1, "token", "revoke", "veiwer"), "no token of that name")
	plant.Contains(t, run(t, 0, "token", "revoke", "viewer"), "revoked")
	plant.Contains(t, run(t, 1, "status", "--address", r.URL()), "revoked")
}

func TestKeyCommands(t *testing.T) {
	_, r := plant.Connected(t)
	isolate(t, r.Home)
	t.Setenv(home.KeyVariable, "")
	plant.Contains(t, run(t, 0, "key", "rotate"), "2 endpoints")
	plant.Contains(t, run(t, 1, "key", "reset"), "tagsync stop")
	r.Stop()
	plant.Equal(t, "endpoints", runJSON[api.KeyRotation](t, 0, "key", "rotate").Endpoints, 2)
	plant.Contains(t, run(t, 0, "key", "reset", "--yes"), "Nothing was changed")
	plant.Must(t, os.Remove(r.Home.File("secret.key")))
	plant.Contains(t, run(t, 1, "key", "rotate"), "is missing")
	plant.Contains(t, run(t, 1, "key", "reset"), "cloud, plant", "--yes")
	plant.Contains(t, run(t, 0, "key", "reset", "--yes"), "apply these endpoints")
	r.Start()
}
