package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func TestTerraformStandsUpAllFourKinds(t *testing.T) {
	t.Parallel()
	s := newSite(t, "flow")
	s.Record("flow", time.Hour, 1, 2, 3)
	archive, namespace, stage := plant.NewArchive(t), plant.NewNamespace(t), plant.NewStage(t, s.Home)
	addresses := map[string]string{plant.DestinationAddress: s.config.Destination.Name}
	for _, target := range []plant.Target{archive, namespace, stage} {
		endpoint, pattern, task := target.Endpoint(), *s.config.Pattern, plant.Task()
		name := endpoint.Name
		pattern.Name, pattern.Destination = name, "${tagsync_endpoint."+name+".name}"
		task.Name, task.Pattern = name, "${tagsync_pattern."+name+".name}"
		block := func(kind string, spec any) string {
			return plant.Block(fmt.Sprintf("resource %q %q", kind, name), spec)
		}
		s.config.Extra += block("tagsync_endpoint", endpoint) + block("tagsync_pattern", pattern) + block("tagsync_task", task)
		addresses["tagsync_endpoint."+name] = name
	}
	s.apply()
	awaitNumbers(t, plant.Project{Plant: s.Plant}, "pi:flow", 1, 2, 3)
	awaitNumbers(t, archive, "flow", 1, 2, 3)
	awaitNumbers(t, namespace, "PI_PISRV01_1", 1, 2, 3)
	awaitNumbers(t, stage, "flow", 1, 2, 3)

	s.terraform(append([]string{"state", "rm"}, slices.Collect(maps.Keys(addresses))...)...)
	for address, name := range addresses {
		s.terraform("import", address, name)
	}
	s.plansNothing()
}
