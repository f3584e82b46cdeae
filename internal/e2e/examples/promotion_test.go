package examples

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestPromotionOverThreeSites(t *testing.T) {
	t.Parallel()
	var pairs, tokens, passwords []string
	sites := map[string]*plant.Plant{}
	for _, name := range []string{"test", "north", "south"} {
		upper := strings.ToUpper(name)
		p, runtime := plant.NewWith(t, pi.Config{Archive: "PI" + upper}, cdf.Config{}, "BA:TEMP", "GT:SPEED"), plant.NewSharedRuntime(t)
		p.Record("BA:TEMP", 2*time.Hour, 1, 2, 3)
		sites[name] = p
		pairs = append(pairs, "https://tagsync."+name+".example.com", runtime.URL(), "https://pi."+name+".example.com", p.Source.URL)
		tokens = append(tokens, upper+"_TOKEN="+runtime.Token("promotion", api.RoleApply))
		passwords = append(passwords, upper+"_PI_PASSWORD="+plant.Password, upper+"_CDF_SECRET="+plant.ClientSecret)
	}
	// The two plants share a project, and the test site has its own.
	trial, cloud := sites["test"], sites["north"]
	f := newFolder(t, "promotion", append(pairs, append(leadTo(cloud), `"plants"`, `"demo"`, `"plants-test"`, `"demo"`)...)...)
	f.edit("sites/test.tfvars", cloud.Destination.URL, trial.Destination.URL)
	f.Env = append(append(f.Env, tokens...), "TF_CLI_ARGS_apply=-no-color -auto-approve")

	f.run(0, "terraform init && ./promote.sh", passwords...)
	trial.WantKeys("test:BA:TEMP")
	cloud.WantKeys("north:BA:TEMP", "south:BA:TEMP")
	plant.Equal(t, "values that had arrived when the promotion ended", cloud.CDF.Stats().DatapointsStored, 6)

	f.edit("main.tf", `boilers = "BA:*"`, `boilers = "BA:*", turbines = "GT:*"`)
	sites["north"].Source.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	f.run(1, "./promote.sh")
	trial.WantKeys("test:BA:TEMP", "test:GT:SPEED")
	cloud.WantKeys("north:BA:TEMP", "south:BA:TEMP")

	sites["north"].Source.Restore()
	f.run(0, "./promote.sh north south")
	cloud.WantKeys("north:BA:TEMP", "north:GT:SPEED", "south:BA:TEMP", "south:GT:SPEED")
	plant.Contains(t, f.run(1, `TAGSYNC_TOKEN=$NORTH_TOKEN terraform plan -var-file=sites/north.tfvars`), "for another site than the selected workspace")
	plant.NoSecretIn(t, "the states", []byte(f.run(0, "cat terraform.tfstate.d/{test,north,south}/terraform.tfstate")))
}

func TestThePromotedModulesOwnTests(t *testing.T) {
	t.Parallel()
	source, err := tools.Simulate(t.Context(), "pi", "--generate", "12")
	plant.Must(t, err)
	defer source.Close()
	destination, err := tools.Simulate(t.Context(), "cdf")
	plant.Must(t, err)
	defer destination.Close()
	f := newFolder(t, "promotion/modules/replication", "http://127.0.0.1:8081", source.URL, "http://127.0.0.1:8082", destination.URL)
	plant.Contains(t, f.run(0, "terraform init && terraform test -no-color"), "4 passed, 0 failed")
}
