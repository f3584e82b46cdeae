package pi_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// batchOf is a batch request in which ~ stands for the root, on a host that the server must ignore.
func batchOf(entries ...string) string {
	return "POST batch {" + strings.ReplaceAll(strings.Join(entries, ","), "~", "https://elsewhere/piwebapi") + "}"
}

const findFlow = `"1":{"Method":"GET","Resource":"~/points?path=\\\\PISRV01\\Flow&selectedFields=WebId;Id"}`

func TestBatch(t *testing.T) {
	playAll(t, []scenario{
		{name: "it answers 207 and fills in parameters", steps: []step{
			{do: batchOf(findFlow, `"2":{"Method":"POST","Resource":"~/streams/{0}/value","Parameters":["$.1.Content.WebId","$['1'].Content.Id"],"ParentIds":["1"],"Content":"{\"Value\":{1}}"}`),
				want: `207 {"1":{"Status":200,"Headers":{"Content-Type":"application/json; charset=utf-8"},"Content":{"WebId":"…","Id":1}},"2":{"Status":202,"Headers":{"Location":"…"}}}`},
			{do: "READ streams/<Flow>/end", want: "200 60=1.0"},
		}},
		{name: "a resource can be a JSONPath into any ancestor", steps: []step{
			{do: batchOf(`"a":{"Method":"POST","Resource":"~/dataservers/<DS>/points","Content":"{\"Name\":\"New\"}"}`,
				`"b":{"Method":"GET","Resource":"~/system","ParentIds":["a"]}`,
				`"c":{"Method":"GET","Resource":"$.a.Headers.Location","ParentIds":["b"]}`), want: `207 …"c":{"Status":200,…"Name":"New",…`},
		}},
		{name: "a template runs once per match", steps: []step{
			{do: batchOf(`"a":{"Method":"GET","Resource":"~/dataservers/<DS>/points?nameFilter=?o?e"}`,
				`"b":{"Method":"GET","RequestTemplate":{"Resource":"~/points/{0}?selectedFields=Name"},"Parameters":["$.a.Content.Items[*].WebId"],"ParentIds":["a"]}`,
				`"c":{"Method":"GET","Resource":"~/points/{0}","Parameters":["$.a.Content.Items[*].WebId"],"ParentIds":["a"]}`,
				`"d":{"Method":"GET","RequestTemplate":{"Resource":"$.a.Content.Items[1].Links.EndValue"},"ParentIds":["a"]}`),
				want: `207 …"d":{"Status":207,"Headers":{},"Content":{"Total":1,…é…"c":{"Status":400,…"b":{"Status":207,"Headers":{},"Content":{"Total":2,"Items":[{"Status":200,…{"Name":"Mode"}},{…{"Name":"Note"}}]}}}`},
		}},
		{name: "failures stay inside their entry", steps: []step{
			{do: batchOf(`"a":{"Method":"GET","Resource":"~/nothing"}`, `"b":{"Method":"GET","Resource":"~/system","ParentIds":["a"]}`),
				want: `207 {"a":{"Status":404,…{"Message":"…"}},"b":{"Status":409,"Headers":{},"Content":"The following ParentIds did not complete successfully: a."}}`},
			{do: batchOf(findFlow, `"0":{"Method":"GET","Resource":"~/points/{0}","Parameters":["$.1.Content.WebId"]}`),
				want: `207 …"0":{"Status":400,"Headers":{},"Content":"Some JSON paths did not select any tokens…`},
			{do: batchOf(`"a":{"Method":"GET","Resource":"$..Self"}`), want: `207 {"a":{"Status":400,…is not valid…`},
			{do: batchOf(`"a":{"Method":"GET","Resource":"/piwebapi/system"}`), want: `207 {"a":{"Status":400,…not an absolute URL…`},
		}},
		{name: "a malformed batch gives 400", steps: []step{
			{do: batchOf(), want: refused},
			{do: batchOf(`"a":{"Resource":"~/system"}`), want: refused},
			{do: batchOf(`"a":{"Method":"POST","Resource":"~/streams/<Flow>/value","Content":{"Value":1}}`), want: refused},
			{do: batchOf(`"a":{"Method":"GET","Resource":"~/system","ParentIds":["a"]}`), want: "400 …cycle…"},
			{do: batchOf(`"a":{"Method":"GET","Resource":"~/system","ParentIds":["b"]}`), want: "400 …not in the batch…"},
		}},
		{name: "a plain-text refusal is a string", config: pi.Config{RateLimit: 1, Quirks: []string{"rate-limit-plain-text"}}, steps: []step{
			{do: batchOf(findFlow), want: `207 {"1":{"Status":429,…"Content":"Rate limit was reached"}}`},
		}},
	})
}
