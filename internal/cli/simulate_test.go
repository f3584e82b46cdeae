package cli_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/kdc"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSimulatedPITakesTicketsAndTokens(t *testing.T) {
	realm, keytab := kdc.Start(t), filepath.Join(t.TempDir(), "keytab")
	realm.Admin(t, "addprinc", "-randkey", "HTTP/127.0.0.1")
	realm.Admin(t, "addprinc", "-pw", "right", "svc")
	plant.Must(t, os.WriteFile(keytab, realm.Keytab(t, "HTTP/127.0.0.1"), 0o600))
	url := strings.TrimPrefix(background(t, "simulate", "pi", "--keytab", keytab, "--client-id", "me", "--client-secret", "right"), "listening on ")

	r := plant.NewRuntime(t)
	for _, settings := range []api.PI{
		{OAuth: &api.OAuth{TokenURL: url + "/identitymanager/connect/token", ClientID: "me", ClientSecret: new("right")}},
		{Kerberos: &api.Kerberos{Username: "svc", Realm: kdc.Realm, KDCs: []string{realm.Address}, Password: new("right")}},
	} {
		settings.URL, settings.DataArchive = url+"/piwebapi", "PISRV01"
		_, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: api.Endpoint{Name: "plant", PI: &settings}})
		plant.Must(t, err)
	}
}

func TestSimulatorsServeWhatTheFlagsSay(t *testing.T) {
	points, values := filepath.Join(t.TempDir(), "points.json"), filepath.Join(t.TempDir(), "values.csv.gz")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte("tag,timestamp,value\nA,2020-01-01T00:00:00Z,1.5\n"))
	plant.Must(t, w.Close())
	plant.Must(t, os.WriteFile(values, zipped.Bytes(), 0o600))
	plant.Must(t, os.WriteFile(points, []byte(`{"Items":[{"Id":9,"Name":"A","PointType":"Float32"}]}`), 0o600))
	simulate := func(args ...string) string {
		line := background(t, append([]string{"simulate"}, args...)...)
		url, ready := strings.CutPrefix(line, "listening on ")
		if !ready {
			t.Fatal(line)
		}
		return url
	}
	piURL := simulate("pi", "--archive", "LAB", "--points", points, "--values", values, "--generate", "2", "--username", "svc", "--password", "right")
	cdfURL := simulate("cdf", "--listen", "127.0.0.1:0")

	r := plant.NewRuntime(t)
	source := api.Endpoint{Name: "plant", PI: &api.PI{URL: piURL + "/piwebapi", DataArchive: "LAB", Basic: &api.Basic{Username: "svc", Password: new("wrong")}}}
	_, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: source})
	plant.WantError(t, err, api.EndpointFailed, "pi.basic.password_wo")
	source.PI.Basic.Password = new("right")
	r.PutEndpoint(source)
	r.PutEndpoint(api.Endpoint{Name: "cloud", CDF: &api.CDF{URL: cdfURL, Project: "any", OAuth: api.OAuth{TokenURL: cdfURL + "/token", ClientID: "any", ClientSecret: new("any")}}})

	pattern, task := plant.Pattern(), plant.Task()
	plant.Equal(t, "tags", r.Plan(pattern).Names.Missing, []string{"A", "SIM.0000001", "SIM.0000002"})
	pattern.Queries, pattern.Tags, task.HistoryStart = nil, []string{"A"}, "2020-01-01T00:00:00Z"
	r.Apply(pattern)
	r.PutTask(task)
	plant.Equal(t, "values copied", plant.AwaitTask(t, r.Client, api.TaskFollowing).Copied, 1)
}
