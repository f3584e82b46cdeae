package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// emptyLake answers as S3, Azure and Entra ID do, as far as an endpoint's check asks.
func emptyLake(w http.ResponseWriter, r *http.Request) {
	reply := "<ListBucketResult/>"
	if r.Method == http.MethodPost {
		w.Header().Set("Content-Type", "application/json")
		reply = `{"access_token": "granted"}`
	} else if r.URL.Query().Has("restype") {
		reply = "<EnumerationResults/>"
	}
	_, _ = io.WriteString(w, reply)
}

func TestTheExamplesOfTargetsApplyAndLeakNoSecret(t *testing.T) {
	t.Parallel()
	secrets := map[string]string{"s3_secret": "marked-s3-secret-51aa", "azure_secret": "marked-azure-secret-7c1d", "kafka_password": "marked-kafka-password-e09b"}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser(api.SASLScram512, "tagsync", secrets["kafka_password"]))
	plant.Must(t, err)
	defer cluster.Close()
	lake := httptest.NewServer(http.HandlerFunc(emptyLake))
	defer lake.Close()

	s := newSite(t, "A")
	example := regexp.MustCompile(`https://[^/"]+`).ReplaceAllString(s.Examples("resources/tagsync_endpoint/targets.tf"), lake.URL)
	s.config.Extra = regexp.MustCompile(`brokers = .*`).ReplaceAllString(example, "brokers = ["+strconv.Quote(cluster.ListenAddrs()[0])+"]") + `
data "tagsync_endpoint" "bus" { name = tagsync_endpoint.bus.name }
output "bus" { value = "${data.tagsync_endpoint.bus.type} ${data.tagsync_endpoint.bus.reachable}" }
`
	s.Env = append(s.Env, "TF_LOG=trace")
	for name, secret := range secrets {
		s.Env = append(s.Env, "TF_VAR_"+name+"="+secret)
	}
	output := s.terraform("plan", "-out=targets") + s.terraform("apply", "targets") + s.terraform("plan", "-detailed-exitcode")
	plant.Contains(t, output, `bus = "kafka true"`)

	pattern := *s.config.Pattern
	pattern.Name, pattern.Destination = "other", "bucket"
	s.config.Extra += plant.Block(`resource "tagsync_pattern" "other"`, pattern)
	s.config.Extra = strings.Replace(s.config.Extra, `folder = "exports"`, "folder = "+strconv.Quote(t.TempDir()), 1)
	failure := s.with("TF_VAR_kafka_password="+secrets["kafka_password"]+"2").run(1, s.Terraform, "plan")
	plant.Contains(t, failure, `"bucket" is a files endpoint, which holds no tags`, "--allow-folder", `endpoint "bus": cannot use Kafka`)
	output += failure + s.run(0, s.Program, "audit", "--json")
	plant.Must(t, s.Close())
	s.holdsNone(output, "targets", secrets)
}
