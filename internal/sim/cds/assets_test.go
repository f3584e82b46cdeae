package cds

import (
	"strings"
	"testing"
)

func TestAssets(t *testing.T) {
	const pump = `{"Id":"p","Name":"Pump","StreamReferences":[{"Id":"f","Name":"Flow","StreamId":"a"}]}`
	c := seeded(t)
	c.do(
		step{"POST Assets/p " + pump, 201, ""}, step{"POST Assets/p " + pump, 200, ""}, step{`POST Assets/p {"Name":"Other"}`, 409, ""},
		step{"GET Assets", 200, `"StreamId":"a"`}, step{`PUT Assets/q {"Name":"` + strings.Repeat("x", 101) + `"}`, 400, ""},
		step{`PUT Assets/q {"Metadata":[{"Id":"m","Name":"M","SdsTypeCode":3}]}`, 400, ""},
		step{`PUT Assets/q {"StreamReferences":[{"Id":"a","Name":"N"},{"Id":"b","Name":"n"}]}`, 400, ""},
	)
	c.header.Set("If-Match", `"1"`)
	c.do(step{`PUT Assets/p {"Name":"New"}`, 200, `{"Id":"p","Name":"New"}`}, step{"PUT Assets/p " + pump, 412, ""})
	c.do(step{"DELETE Assets/p", 204, ""}, step{"GET Assets/p", 404, ""})
}
