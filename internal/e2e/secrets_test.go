package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// holdsNone searches output, the working folder, a saved plan in it and the home, for the plant's secrets and the named others.
func (s *site) holdsNone(output, savedPlan string, secrets map[string]string) {
	s.t.Helper()
	var searched []string
	search := func(name string, content []byte) {
		searched = append(searched, name)
		plant.NoSecretIn(s.t, name, content)
		for what, secret := range secrets {
			if bytes.Contains(content, []byte(secret)) {
				s.t.Errorf("%s holds %s", name, what)
			}
		}
	}
	search("the output", []byte(output))
	saved, err := zip.OpenReader(filepath.Join(s.Dir, savedPlan))
	plant.Must(s.t, err)
	defer saved.Close()
	for _, files := range []fs.FS{saved, os.DirFS(s.Dir), os.DirFS(string(s.Home))} {
		plant.Must(s.t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			search(name, content)
			return err
		}))
	}
	plant.Contains(s.t, strings.Join(searched, " "), "terraform.tfstate", "tfplan", "runtime.log", "tagsync.db")
	if !strings.Contains(output, "tf_rpc=ApplyResourceChange") {
		s.t.Error("the output lacks the provider's trace")
	}
}

// parrot refuses each request by repeating it, as it came and with its logins decoded.
func parrot(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	_, password, _ := r.BasicAuth()
	said := strings.Join([]string{"parrot", password, r.PostForm.Get("client_secret"), r.Header.Get("Authorization")}, " ")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = w.Write([]byte(`{"Errors":["` + said + `"],"error":"invalid_client","error_description":"` + said + `"}`))
}

func TestSecretsAppearNowhere(t *testing.T) {
	t.Parallel()
	s, pair := newSite(t, "A"), certificate.New(t)
	secrets := map[string]string{
		"the proxy's password": "marked-proxy-password-55d0", "the client key": strings.Split(pair.KeyPEM, "\n")[1],
		"the runtime's key": base64.StdEncoding.EncodeToString([]byte("marked-key-of-exactly-32-bytes!!")), "its bytes": "marked-key-of",
	}
	source, err := url.Parse(s.Source.URL)
	plant.Must(t, err)
	proxy := plant.NewHost(t, httputil.NewSingleHostReverseProxy(source))
	s.config.Source.PI.Connection = api.Connection{
		Proxy:             &api.Proxy{URL: proxy.URL, Username: new("me"), Password: new("${var.proxy_password}")},
		ClientCertificate: &pair.PEM, ClientKey: new("${var.client_key}"),
	}
	namespace := plant.NewNamespace(t).Endpoint()
	namespace.CDS.OAuth.ClientSecret = new("${var.cdf_secret}")
	s.config.Extra = plant.Block(`resource "tagsync_endpoint" "connect"`, namespace) + `
variable "proxy_password" { ephemeral = true }
variable "client_key" { ephemeral = true }
data "tagsync_endpoint" "plant" { name = tagsync_endpoint.plant.name }
`
	s.Env = append(s.Env, "TF_LOG=trace", "TF_VAR_proxy_password="+secrets["the proxy's password"], "TF_VAR_client_key="+pair.KeyPEM, "TAGSYNC_KEY="+secrets["the runtime's key"])
	output := s.terraform("plan", "-out=reviewed") + s.terraform("show", "-json", "reviewed") + s.terraform("apply", "reviewed") + s.terraform("show", "-json")

	// Failures are where a secret is likeliest to be quoted.
	s.Source.Intercept(parrot)
	s.Destination.Intercept(parrot)
	plant.AwaitTask(t, s.Client(), api.TaskFailing)
	s.config.Source.PI.URL += "/"
	s.config.Destination.CDF.URL += "/"
	failure := s.run(1, s.Terraform, "plan")
	plant.Contains(t, failure, "parrot [secret]")
	output += failure
	for _, command := range []string{"status", "audit", "incidents", "pairs boilers", "tags feed"} {
		output += s.run(0, s.Program, append(strings.Fields(command), "--json")...)
	}
	plant.Must(t, s.Close())
	plant.Equal(t, "a key file beside TAGSYNC_KEY", exists(s.Home.File("secret.key")), false)
	s.holdsNone(output, "reviewed", secrets)
}
