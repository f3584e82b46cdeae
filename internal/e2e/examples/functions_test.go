package examples

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// functionFolder adds to a function's example the provider, and the endpoints that it refers to.
func functionFolder(t *testing.T, function string, endpoints ...api.Endpoint) *folder {
	t.Helper()
	f := newFolder(t, "functions/"+function)
	text := "terraform {\n" + plant.Block("required_providers", map[string]any{"tagsync": map[string]string{"source": api.ProviderAddress}}) + "}\n"
	for _, endpoint := range endpoints {
		text += plant.Block(`resource "tagsync_endpoint" "`+endpoint.Name+`"`, endpoint)
	}
	f.write("main.tf", text)
	f.run(0, "terraform init")
	return f
}

const applyAndPlanNothing = "terraform apply -auto-approve && terraform plan -detailed-exitcode"

func TestTagList(t *testing.T) {
	t.Parallel()
	p := plant.New(t, "BA:TEMP.1", "BA:TEST.1", "Flow, north")
	f := functionFolder(t, "tag_list", p.SourceEndpoint(), p.DestinationEndpoint())
	f.run(0, applyAndPlanNothing)
	p.WantKeys("pi:BA:TEMP.1", "pi:Flow, north")

	// A trace of each name makes a long list's plan quadratic.
	const traces = `terraform plan 2>&1 | grep -c 'non-schema attribute'`
	f.run(0, traces, "TF_LOG=trace", "TF_LOG_SDK_FRAMEWORK=trace")
	plant.Equal(t, "traces of single names", f.run(1, traces, "TF_LOG=trace"), "0\n")

	f.edit("tags.csv", `"Flow, north"`, "Flow, north")
	plant.Contains(t, f.run(1, "terraform plan"), `Invalid value for "content" parameter: row 4: it has 5 cells`)
	f.edit("function.tf", "filebase64", "file")
	plant.Contains(t, f.run(1, "terraform plan"), `pass filebase64("FILE")`)
}

func TestRenderTemplate(t *testing.T) {
	t.Parallel()
	f := functionFolder(t, "render_template")
	plant.Contains(t, f.run(0, "terraform plan"), `key = "site-a/temp.1-7"`)
	f.edit("function.tf", "id = 7", "id = null")
	plant.Contains(t, f.run(1, "terraform plan"), `Invalid value for "tag" parameter: the field "id" is null`)
}

func TestMappingFromJSON(t *testing.T) {
	t.Parallel()
	p, namespace := plant.New(t), plant.NewNamespace(t)
	plant.Must(t, p.PI.AddPoint(pi.Point{Name: "BA:FLOW", Descriptor: "Feed water"}))
	f := functionFolder(t, "mapping_from_json", p.SourceEndpoint(), namespace.Endpoint())
	plant.Contains(t, f.run(0, applyAndPlanNothing), `keep_in_sync = [ + "Description", + "metadata.source", ]`, "orphan_retention_days = 30")

	var (
		stream   struct{ Name, Description string }
		metadata map[string]string
	)
	namespace.Call("GET", "/Streams/PISRV01_BA:FLOW", nil, &stream)
	namespace.Call("GET", "/Streams/PISRV01_BA:FLOW/Metadata", nil, &metadata)
	plant.Equal(t, "the stream", []string{stream.Name, stream.Description, metadata["source"]}, []string{"BA:FLOW", "Feed water", `\\PISRV01\BA:FLOW`})

	p.AddTags("BA:LEVEL")
	f.edit("mapping.json", `"manual"`, `"off"`)
	f.run(0, applyAndPlanNothing)
	plant.Equal(t, "streams", namespace.Keys(), []string{"PISRV01_BA:FLOW"})
}
