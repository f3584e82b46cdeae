package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func TestReport(t *testing.T) {
	const plan = `{"format_version":"1.2","planned_values":{}}`
	file := filepath.Join(t.TempDir(), "plan.json")
	plant.Must(t, os.WriteFile(file, []byte(plan), 0o600))
	plant.Contains(t, run(t, 0, "report", file, "--title", "north"), "`north`", "No changes.")
	plant.Equal(t, "the report of standard input", answer(t, plan, 0, "report"), run(t, 0, "report", file))
	plant.Contains(t, run(t, 1, "report"), "the input is empty")
	plant.Contains(t, run(t, 1, "report", file+"2"), "plan.json2")
	plant.Contains(t, run(t, 1, "report", file, "--max-bytes", "10"), "use 4000 or more")
}
