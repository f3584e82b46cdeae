package plant

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// ExampleResources are the examples that the others of the reference refer to.
var ExampleResources = []string{"resources/tagsync_endpoint/resource.tf", "resources/tagsync_pattern/resource.tf", "resources/tagsync_task/resource.tf"}

// AddExampleTags adds the source tags that the reference's examples name, and three values.
func (p *Plant) AddExampleTags() {
	p.t.Helper()
	p.AddTags("SINUSOID", "BA:TEMP.1", "BA:LEVEL.1", "CDT158", "CDEP158")
	Must(p.t, p.PI.AddPoint(pi.Point{Name: "CDM158", PointType: "Digital", DigitalSetName: "Modes"}))
	p.Record("SINUSOID", time.Hour, 1, 2, 3)
}

// Examples returns the text of the files under examples/ that fit the masks, with this plant's addresses and login.
func (p *Plant) Examples(masks ...string) string {
	p.t.Helper()
	var text []byte
	for _, mask := range masks {
		files, err := filepath.Glob(filepath.Join(testenv.Root(), "examples", mask))
		if err != nil || len(files) == 0 {
			p.t.Fatalf("no example fits %s: %v", mask, err)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			Must(p.t, err)
			text = append(text, content...)
		}
	}
	return strings.NewReplacer(
		"https://pi.example.com", p.Source.URL, `PLANT\\svc-tagsync`, Username,
		"https://westeurope-1.cognitedata.com", p.Destination.URL, "https://idp.example.com", p.Destination.URL,
	).Replace(string(text))
}
