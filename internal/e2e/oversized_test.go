package e2e

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func TestOversizedInputIsRefusedUnderAMemoryCap(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux holds a process to its limit on data")
	}
	t.Parallel()
	s := newSite(t, "A")
	// The limit also counts the threads' stacks and the collector's tables, which are mapped but hardly touched.
	const mapped = 256
	before := s.serve("sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" serve`, (rig.MemoryCapMB+mapped)<<10), s.Program)
	s.apply()
	for _, input := range rig.OversizedInputs() {
		answer, err := input.Send(t.Context(), s.Site)
		if err != nil || len(answer) > 5000 {
			t.Fatalf("%s: an answer of %d bytes, and the error %v", input.Name, len(answer), err)
		}
		plant.Contains(t, input.Name+": "+answer, input.Says)
	}
	s.flows()
	plant.Equal(t, "the runtime", s.runtime(), before)
}
