package e2e

import (
	"regexp"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// printedValues returns what `tagsync values` prints for a tag of the pattern.
func (l *link) printedValues(tag string) string {
	l.t.Helper()
	user := rig.Site{Env: []string{home.Variable + "=" + string(l.Home)}}
	output, err := user.Command(l.t.Context(), tools.Program, "values", l.pattern.Name, tag).CombinedOutput()
	if err != nil {
		l.t.Fatalf("tagsync values: %v\n%s", err, output)
	}
	return string(output)
}

func TestAStoredPatternIsReadFromTheStage(t *testing.T) {
	t.Parallel()
	l := newLink(t, toStage, "flow")
	l.source.Record("flow", time.Hour, 1.5, 2.5)
	l.Apply(l.pattern)
	l.PutTask(plant.Task())
	awaitNumbers(t, l.target, "flow", 1.5, 2.5)
	l.source.Source.Cut()
	plant.Contains(t, l.printedValues("flow"), "1.5 number good", "2.5 number good")
}

func TestAReferencePatternIsReadFromTheSource(t *testing.T) {
	t.Parallel()
	l := newLink(t, toStage, "flow")
	l.source.Record("flow", time.Hour, 1.5, 2.5)
	l.pattern.Mode = new(api.Reference)
	l.Apply(l.pattern)
	l.wantSettled(1)
	plant.Contains(t, l.printedValues("flow"), "1.5 number good", "2.5 number good")

	var mode string
	plant.Must(t, l.target.(*plant.Stage).DB.QueryRowContext(t.Context(), "SELECT mode FROM tags").Scan(&mode))
	plant.Equal(t, "mode", mode, "reference")
	plant.Equal(t, "stored values", l.target.Events("flow"), nil)
	_, err := l.Tasks().Put(t.Context(), "", api.Write[api.Task]{Spec: plant.Task()})
	plant.WantError(t, err, api.Invalid, "pattern", `mode = "reference"`)
}

func TestRenamingAStageThatHasTheDefaultFile(t *testing.T) {
	t.Parallel()
	l := newLink(t, toStage, "flow")
	l.source.Record("flow", time.Hour, 1)
	l.Apply(l.pattern)
	l.PutTask(plant.Task())
	awaitNumbers(t, l.target, "flow", 1)
	renamed := l.target.Endpoint()
	renamed.Name = "historian"
	rename := func() error {
		_, err := l.Endpoints().Put(t.Context(), l.target.Endpoint().Name, api.Write[api.Endpoint]{Spec: renamed})
		return err
	}
	err := rename()
	plant.WantError(t, err, api.Invalid, "name", "set stage = { file = ")

	renamed.Stage.File = &regexp.MustCompile(`file = "(.*)"`).FindStringSubmatch(api.AsError(err).Problems[0].Message)[1]
	plant.Must(t, rename())
	l.pattern.Destination = renamed.Name
	plant.Equal(t, "counts", l.Apply(l.pattern).Counts, api.Counts{Total: 1, Found: 1})
	l.source.Record("flow", time.Minute, 2)
	awaitNumbers(t, l.target, "flow", 1, 2)
}
