package examples

import (
	"maps"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

// workflow is what a runner needs of a GitHub Actions file.
type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Environment string
		Env         map[string]string
		Steps       []struct {
			Uses, Run string
			Env, With map[string]string
		}
	}
}

// forge stands in for GitHub: it keeps the repository, the settings, and one run's artifacts.
type forge struct {
	repository *folder
	// values are those of expressions, by the environment that has them. Every job has those of "".
	values    map[string]map[string]string
	artifacts map[string]map[string]string
}

// outcome is what a job leaves behind. Its code is that of the step that failed.
type outcome struct {
	code                  int
	log, comment, summary string
}

var expression = regexp.MustCompile(`\$\{\{ *(.*?) *\}\}`)

// commentingCLI stands in for gh, and takes only the call that posts a comment.
const commentingCLI = `gh() { [[ -n $GH_TOKEN && "$1 $2 $3 $4" == "pr comment 7 --body-file" ]] && cp "$5" comment; }` + "\n"

// run carries out a job's steps in a new folder, and ends the test unless it exits with the code.
func (g *forge) run(name string, code int) (o outcome) {
	t := g.repository.t
	t.Helper()
	var w workflow
	plant.Must(t, yaml.Unmarshal([]byte(g.repository.read("workflow.yml")), &w))
	job, site := w.Jobs[name], *g.repository.Site
	site.Dir = t.TempDir()
	runner := &folder{t, &site}
	runner.write("comment", "")
	runner.write("summary", "")
	for _, step := range job.Steps {
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "actions/checkout":
			runner.write("main.tf", g.repository.read("main.tf"))
		case "actions/upload-artifact":
			g.artifacts[step.With["name"]] = map[string]string{step.With["path"]: runner.read(step.With["path"])}
		case "actions/download-artifact":
			for path, content := range g.artifacts[step.With["name"]] {
				runner.write(path, content)
			}
		case "":
			var log string
			log, o.code = runner.try(commentingCLI+step.Run, append(g.environment(job.Environment, w.Env, job.Env, step.Env), "GITHUB_STEP_SUMMARY=summary")...)
			o.log += log
		default:
			t.Fatalf("the test cannot stand in for %s", step.Uses)
		}
		if o.code != 0 {
			break
		}
	}
	if o.code != code || job.Steps == nil {
		t.Fatalf("the job %s exits %d, want %d\n%s", name, o.code, code, o.log)
	}
	o.comment, o.summary = runner.read("comment"), runner.read("summary")
	plant.NoSecretIn(t, "what the job shows", []byte(o.log+o.comment+o.summary))
	return o
}

func (g *forge) environment(name string, levels ...map[string]string) (env []string) {
	values := maps.Clone(g.values[""])
	maps.Copy(values, g.values[name])
	for _, level := range levels {
		for variable, text := range level {
			env = append(env, variable+"="+expression.ReplaceAllStringFunc(text, func(match string) string {
				value, known := values[expression.FindStringSubmatch(match)[1]]
				if !known {
					g.repository.t.Fatalf("the job has no %s", match)
				}
				return value
			}))
		}
	}
	return env
}
