package examples

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

// predecessorsPlant has a tag whose values 1 and 2 another program has copied, and one that it never knew. It returns their times.
func predecessorsPlant(t *testing.T) (p *plant.Plant, copied []time.Time) {
	p = plant.New(t, "FLOW", "UNKNOWN")
	p.Record("FLOW", 3*time.Hour, 0, 1, 2, 3, 4)
	events := p.PI.Events("FLOW")
	return p, []time.Time{events[1].Time, events[2].Time}
}

// takeOver follows the guide, first with a key that finds nothing.
func takeOver(f *folder, rightKey string) {
	f.t.Helper()
	f.Env = append(f.Env, secrets...)
	plant.Contains(f.t, f.run(1, "terraform init && terraform plan"), "was found. Check")
	report := f.run(0, "terraform plan -out=takeover.tfplan "+rightKey+" >/dev/null && terraform show -json takeover.tfplan | tagsync report")
	plant.Contains(f.t, report, "0 to create, 1 to adopt", "1 Missing", "| `FLOW` |")
	f.run(0, "terraform apply takeover.tfplan && tagsync verify takeover && terraform plan -detailed-exitcode "+rightKey)
	plant.Equal(f.t, "stopped tags", f.run(0, "tagsync tags takeover --state stopped --csv | tail -n +2"), "")
}

func TestTakingOverFromCognitesExtractor(t *testing.T) {
	t.Parallel()
	p, copied := predecessorsPlant(t)
	const key = "north-1"
	p.CreateSeries(plant.Series{ExternalID: key, Name: "FLOW", Metadata: map[string]string{"location1": "3"}})
	for i, at := range copied {
		p.WriteValue(key, at.UnixMilli(), float64(i+1))
	}
	takeOver(newFolder(t, "takeover-cognite-extractor", leadTo(p)...), "-var external_id_prefix=north- -var by_point_id=true")
	p.WantKeys(key)
	plant.Equal(t, "values, none of them from before the takeover", len(p.Datapoints(key)), 4)
	plant.Equal(t, "the extractor's metadata", p.Series()[key].Metadata["location1"], "3")
}

func TestTakingOverFromAVEVAsAgent(t *testing.T) {
	t.Parallel()
	p, copied := predecessorsPlant(t)
	namespace := plant.NewNamespace(t)
	const key = "PI_North_1"
	namespace.AddAgentStream(key, "FLOW", map[time.Time]float64{copied[0]: 1, copied[1]: 2})
	takeOver(newFolder(t, "takeover-aveva-agent", append(leadTo(p), "https://uswe.datahub.connect.aveva.com", namespace.Host.URL)...), "-var agent_server_name=North")
	plant.Equal(t, "streams", namespace.Keys(), []string{key})
	plant.Equal(t, "values, none of them from before the takeover", len(namespace.Events(key)), 4)
}
