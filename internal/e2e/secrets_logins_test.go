package e2e

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/kdc"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSecretsOfKerberosPostgresAndTLSAppearNowhere(t *testing.T) {
	t.Parallel()
	const domainPassword, databasePassword = "marked-domain-password-91c2", "marked-database-password-07be"
	realm := kdc.Start(t)
	realm.Admin(t, "addprinc", "-randkey", "HTTP/127.0.0.1")
	realm.Admin(t, "addprinc", "-pw", domainPassword, "svc")
	keytab := base64.StdEncoding.EncodeToString(realm.Keytab(t, "svc", "-norandkey"))
	server, err := sim.New(sim.Config{Generate: 1, Keytab: realm.Keytab(t, "HTTP/127.0.0.1")})
	plant.Must(t, err)
	database, err := url.Parse(postgres.NewServer(t).URL())
	plant.Must(t, err)

	s, pair, stranger := newSite(t, "A"), certificate.New(t), certificate.New(t)
	login := api.Kerberos{Username: "svc", Realm: kdc.Realm, KDCs: []string{realm.Address}}
	byPassword := api.PI{URL: plant.NewHost(t, server).URL + "/piwebapi", DataArchive: "PISRV01", Kerberos: new(login)}
	byKeytab := byPassword
	byPassword.Kerberos.Password, login.Keytab, byKeytab.Kerberos = new("${var.domain_password}"), new("${var.keytab}"), &login
	secure, authority := s.Source.Secure(t)
	s.config.Source.PI.URL = secure + "/piwebapi"
	s.config.Source.PI.Connection = api.Connection{CACertificate: &authority, ClientCertificate: &pair.PEM, ClientKey: new("${var.client_key}")}
	stage := plant.NewPostgresStage(t, database, database.Port()).Endpoint()
	stage.Stage.Postgres.Password = new("${var.database_password}")
	s.config.Destination = stage
	s.config.Extra = plant.Block(`resource "tagsync_endpoint" "password"`, api.Endpoint{Name: "password", PI: &byPassword}) +
		plant.Block(`resource "tagsync_endpoint" "keytab"`, api.Endpoint{Name: "keytab", PI: &byKeytab}) + `
variable "domain_password" { ephemeral = true }
variable "keytab" { ephemeral = true }
variable "database_password" { ephemeral = true }
variable "client_key" { ephemeral = true }
data "tagsync_endpoint" "keytab" { name = tagsync_endpoint.keytab.name }
`
	s.Env = append(s.Env, "TF_LOG=trace", "TF_VAR_domain_password="+domainPassword, "TF_VAR_keytab="+keytab,
		"TF_VAR_database_password="+databasePassword, "TF_VAR_client_key="+pair.KeyPEM)
	output := s.terraform("plan", "-out=reviewed") + s.terraform("show", "-json", "reviewed") + s.terraform("apply", "reviewed") + s.terraform("show", "-json")

	// Each secret then fails in its own way. The wrong ones hold the marks too.
	stage.Stage.Postgres.Database = "absent"
	failure := s.with("TF_VAR_domain_password="+domainPassword+"2", "TF_VAR_keytab="+keytab[:len(keytab)-9], "TF_VAR_client_key="+stranger.KeyPEM).run(1, s.Terraform, "plan")
	plant.Contains(t, failure, `endpoint "password":`, `endpoint "local":`, "not a keytab", "client_key_wo")
	output += failure + s.run(0, s.Program, "status", "--json") + s.run(0, s.Program, "runs", "--json") + s.run(0, s.Program, "audit", "--json")
	plant.Must(t, s.Close())

	keys, err := api.Kerberos{Username: "svc", Realm: kdc.Realm, Keytab: &keytab}.Keys()
	plant.Must(t, err)
	s.holdsNone(output, "reviewed", map[string]string{
		"the domain's password": domainPassword, "the database's password": databasePassword,
		"the keytab": keytab[:len(keytab)-12], "a key in it": string(keys.Entries[0].Key.KeyValue),
		"the client key": strings.Split(pair.KeyPEM, "\n")[1], "the wrong client key": strings.Split(stranger.KeyPEM, "\n")[1],
	})
}
