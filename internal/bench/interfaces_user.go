package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

//go:embed interfaces.tf
var interfacesConfiguration []byte

// user uses a plant through Terraform, the command, the API and the console.
type user struct {
	plant
	// name is that of one pattern and its task, and tag that of one of their source tags.
	name, tag string
	// cpu is what Terraform and the commands have taken.
	cpu time.Duration
}

// newUser writes a configuration with a pattern and a task for each of the shape's tasks. The history is short, unless it is the shape.
func newUser(ctx context.Context, p plant, s shape) (*user, error) {
	source, err := p.Client().Endpoints().Get(ctx, "source")
	if err != nil {
		return nil, err
	}
	masks, history := map[string]string{"unit1": "SIM.*"}, 10*time.Minute
	for i := 1; i <= s.tasks; i++ {
		masks[fmt.Sprint("unit", i)] = fmt.Sprintf("SIM.%06d?", i)
	}
	if s.source.Generate == 1 {
		history = s.history
	}
	variables, err := json.Marshal(map[string]any{
		"pi_server": strings.TrimSuffix(source.Spec.PI.URL, "/piwebapi"), "cdf_cluster": p.cdfURL,
		"masks": masks, "history_start": time.Now().Add(-history).Format(time.RFC3339),
	})
	u := &user{plant: p, name: "unit1"}
	return u, errors.Join(err, u.save("terraform.tfvars.json", variables), u.save("main.tf", interfacesConfiguration), u.Init(ctx))
}

func (u *user) save(name string, content []byte) error {
	return os.WriteFile(filepath.Join(u.Dir, name), content, 0o600)
}

// run puts the user's names in place of NAME and TAG, and sends the output to a file, as a pipeline would.
func (u *user) run(ctx context.Context, program, line, output string) error {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.NewReplacer("NAME", u.name, "TAG", u.tag).Replace(args[i])
	}
	file, err := os.Create(filepath.Join(u.Dir, output))
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	cmd := u.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = file, &complaints
	if err := errors.Join(cmd.Run(), file.Close()); err != nil {
		printed, _ := os.ReadFile(file.Name()) // it only adds to the error
		return fmt.Errorf("%s: %w\n%s%s", cmd, err, printed[max(0, len(printed)-2000):], &complaints)
	}
	u.cpu += usageOf(cmd.ProcessState, 0).cpu
	return nil
}

// fetch gets each route to its last byte.
func (u *user) fetch(ctx context.Context, routes ...string) error {
	for _, route := range routes {
		body, err := u.request(ctx, http.MethodGet, strings.NewReplacer("NAME", u.name, "TAG", url.QueryEscape(u.tag)).Replace(route), nil)
		if err != nil {
			return fmt.Errorf("%s: %w", route, err)
		}
		if bytes.Contains(body, []byte(`class="problem"`)) {
			return fmt.Errorf("%s shows a problem: %s", route, body)
		}
	}
	return nil
}

// chooseTags picks the tag to look at, and writes a file of old values for up to 1,000.
func (u *user) chooseTags(ctx context.Context) error {
	const rows = 100_000
	pairs, err := u.Client().Pairs(ctx, api.PairFilter{Pattern: u.name})
	if err != nil {
		return err
	}
	u.tag = pairs.Items[0].SourceName
	value := "1"
	if pairs.Items[0].Type == "Digital" {
		value = "Auto"
	}
	records, start := [][]string{{"tag", "timestamp", "value"}}, time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	for n := range rows {
		records = append(records, []string{pairs.Items[n%len(pairs.Items)].DestinationName, start.Add(time.Duration(n) * time.Second).Format(time.RFC3339), value})
	}
	var content bytes.Buffer
	return errors.Join(csv.NewWriter(&content).WriteAll(records), u.save("old.csv", content.Bytes()))
}
