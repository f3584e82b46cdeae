package control_test

import (
	"encoding/base64"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/kdc"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestAStoredKerberosSecretKeepsItsKind(t *testing.T) {
	t.Parallel()
	realm := kdc.Start(t)
	realm.Admin(t, "addprinc", "-randkey", "HTTP/127.0.0.1")
	realm.Admin(t, "addprinc", "-pw", plant.Password, "svc")
	server, err := sim.New(sim.Config{Generate: 1, Keytab: realm.Keytab(t, "HTTP/127.0.0.1")})
	plant.Must(t, err)
	p, r := plant.Connected(t)
	bare := p.SourceEndpoint()
	bare.PI = &api.PI{
		URL: plant.NewHost(t, server).URL + "/piwebapi", DataArchive: "PISRV01",
		Kerberos: &api.Kerberos{Username: "svc", Realm: kdc.Realm, KDCs: []string{realm.Address}},
	}
	put := func(e api.Endpoint) (string, error) {
		record, err := r.Endpoints().Put(t.Context(), e.Name, api.Write[api.Endpoint]{Spec: e})
		return record.Status.SecretUpdatedAt, err
	}
	_, err = put(bare)
	plant.WantError(t, err, api.Invalid, "pi.kerberos.password_wo")

	for _, secrets := range []api.Secrets{
		{"pi.kerberos.keytab_wo": base64.StdEncoding.EncodeToString(realm.Keytab(t, "svc", "-norandkey"))},
		{"pi.kerberos.password_wo": plant.Password},
	} {
		verdict, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: bare.WithSecrets(secrets), Stored: bare.Name})
		plant.Must(t, err)
		plant.Equal(t, "another secret is a change", verdict.Changed, true)
		given, err := put(bare.WithSecrets(secrets))
		plant.Must(t, err)
		kept, err := put(bare)
		plant.Must(t, err)
		plant.Equal(t, "the secret's time after null", kept, given)
		plant.Equal(t, "tags", r.Plan(plant.Pattern()).Names.Missing, []string{"SIM.0000001"})
	}
}
