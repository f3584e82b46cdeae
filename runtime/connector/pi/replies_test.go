package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// otherCalls are the real replies to calls that the client does not make.
var otherCalls = map[string]string{
	"af-attributes.json": "elements/{id}/attributes",
	"af-elements.json":   "assetdatabases/{id}/elements",
}

// realReplies checks each reply that answers one of the client's calls, or holds a shape that it decodes.
var realReplies = map[string]func(t *testing.T, body string){
	"points-list.json": func(t *testing.T, body string) {
		archive := series.Archive{GUID: "280eaaf4-af1c-4f73-aec7-2be84d5d547d", Name: "PISRV01"}
		mask, _ := series.ParseMask("*")
		tags, err := open(t, serve(t, reply(200, body))).Search(t.Context(), archive, connector.Search{Name: mask})
		must(t, err)
		want := []series.Tag{
			{ID: "85817", Name: "17.Monthly Usage", Type: series.Float32, Span: 100},
			{ID: "244648", Name: "AREA TIER 2 STEAM", Type: series.String, Span: 100, Step: true},
			{ID: "244650", Name: "AREA.AHU.AHU01.1ST FL CEN.Occupancy Sensor", Type: series.Digital, DigitalSet: "Vendor:OFF_ON", Zero: 8, Span: 1, Step: true},
			{ID: "240492", Name: "AREA.AHU.AHU01.Run Status", Description: "Binary indicator indicating equipment on or off", Type: series.Int16, Span: 100, Step: true},
			{ID: "105996", Name: "AREA.CHW.LCHWSP", Description: "VOLUMES", Type: series.Float32, Span: 100},
			{ID: "245700", Name: "AREA.CHW.LCHW_DIFF_TEMP", Type: series.Float32, Span: 100},
		}
		for i := range want {
			want[i].ID, want[i].Server, want[i].Class = series.TagID(archive.GUID+"/")+want[i].ID, "PISRV01", "classic"
			want[i].DisplayDigits = -5
			if full := "F" + pointWebID(want[i].ID)[1:]; !strings.Contains(body, full) {
				t.Errorf("no WebID of the server's starts with %s", full)
			}
		}
		equal(t, tags, want)
	},
	"point-by-path.json": func(t *testing.T, body string) {
		findsVibration(t, `{"0":{"Status":200,"Content":`+body+`}}`)
	},
	"batch-point-by-path.json": func(t *testing.T, body string) { findsVibration(t, strings.Replace(body, "point_0", "0", 1)) },
	"batch-parent-failed.json": func(t *testing.T, body string) {
		_, err := lookUpIn(t, strings.Replace(body, `"GetAttributes"`, `"0"`, 1))
		failsWith(t, err, 409, "The following ParentIds did not complete successfully: GetElements")
		_, err = lookUpIn(t, strings.Replace(body, `"GetElements"`, `"0"`, 1))
		failsWith(t, err, 400, "The specified element category was not found")
	},
	"batch-subreply-no-route.json": func(t *testing.T, body string) {
		_, err := lookUpIn(t, `{"0":`+body+`}`)
		failsWith(t, err, 404, "No HTTP resource was found")
	},
	"error-bad-path.json": func(t *testing.T, body string) {
		failsWith(t, replyError(transport.Reply{Status: 400, Body: []byte(body)}), 400, "|Attrib'. Parameter name: path")
	},
	"recorded-with-shutdown.json": func(t *testing.T, body string) {
		shutdown := func(at string) series.Value {
			return series.Value{Time: instant(t, at), Kind: series.SystemState, Text: "Shutdown", Number: 254, Quality: series.Bad}
		}
		got := decodeEvents(t, string(member(t, body, "Items")))
		equal(t, len(got), 19)
		equal(t, []series.Value{got[0], got[1], got[3], got[8], got[16], got[18]}, []series.Value{
			shutdown("2016-02-12T12:28:57Z"),
			{Time: instant(t, "2016-02-12T12:31:02Z"), Number: 63.375656127929688},
			shutdown("2016-02-12T12:52:24Z"),
			shutdown("2016-02-12T16:09:29Z"),
			{Time: instant(t, "2016-02-13T21:00:16Z"), Number: 0.00013426825171336532},
			{Time: instant(t, "2016-02-16T23:38:46Z"), Number: 40.78760528564453},
		})
	},
	"stream-value.json": func(t *testing.T, body string) {
		equal(t, decodeEvents(t, "["+body+"]"), []series.Value{{Time: instant(t, "2016-02-16T23:38:46Z"), Number: 40.78760528564453}})
	},
	"streamset-value.json": func(t *testing.T, body string) {
		var set list[struct{ Value json.RawMessage }]
		must(t, json.Unmarshal([]byte(body), &set))
		equal(t, decodeEvents(t, "["+string(set.Items[0].Value)+"]"), []series.Value{{Time: instant(t, "2018-06-27T12:05:14Z")}})
	},
	"value-pt-created.json": func(t *testing.T, body string) {
		equal(t, decodeEvents(t, "["+body+"]"), []series.Value{
			{Time: instant(t, "2022-02-18T08:28:57Z"), Kind: series.SystemState, Text: "Pt Created", Number: 253, Quality: series.Bad},
		})
	},
	"value-digital-fragment.json": func(t *testing.T, body string) {
		equal(t, decodeEvents(t, event(body, true)), []series.Value{{Time: at(0), Kind: series.State, Text: "Cascade", Number: 2}})
	},
	"channel-message.json": func(t *testing.T, body string) {
		const guid = "ca2b6a12-db8f-4157-b38a-5c4b5c7df5a6"
		got, err := deliverTo([]connector.Point{{ID: guid + "/1836"}, {ID: guid + "/35982"}, {ID: guid + "/1136"}}, body)
		must(t, err)
		for i, want := range []series.Value{
			{Time: instant(t, "2022-12-09T14:06:38.4350128Z"), Number: 73.68963},
			{Time: instant(t, "2022-12-09T14:06:36Z"), Number: 50.40764},
			{Time: instant(t, "2022-12-09T14:06:37Z"), Number: 65229868},
		} {
			equal(t, got[i], []series.Value{want})
		}
	},
}

func TestRealReplies(t *testing.T) {
	folder := testenv.Shared(t, "contracts", "pi-replies")
	files, err := os.ReadDir(folder)
	must(t, err)
	for _, file := range files {
		if name := file.Name(); name != "README.md" && realReplies[name] == nil && otherCalls[name] == "" {
			t.Errorf("%s is in neither realReplies nor otherCalls", name)
		}
	}
	for name, check := range realReplies {
		t.Run(name, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(folder, name))
			must(t, err)
			check(t, string(body))
		})
	}
}

func instant(t *testing.T, text string) series.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	must(t, err)
	return series.TimeOf(parsed)
}

func member(t *testing.T, object, name string) json.RawMessage {
	t.Helper()
	var members map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(object), &members))
	return members[name]
}

// lookUpIn looks a name up on a server that finds nothing at first, and then answers with batch.
func lookUpIn(t *testing.T, batch string) ([]series.Tag, error) {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/piwebapi/points/multiple", reply(207, `{"Items":[]}`))
	mux.Handle("/piwebapi/batch", reply(207, batch))
	return open(t, serve(t, mux)).ByName(t.Context(), series.Archive{GUID: "guid", Name: "PISRV01"}, []string{"tag"})
}

// findsVibration expects the id from the WebID, as this reply has no Id.
func findsVibration(t *testing.T, batch string) {
	t.Helper()
	tags, err := lookUpIn(t, batch)
	must(t, err)
	equal(t, tags, []series.Tag{{
		ID: "guid/99562", Name: "U1_RB2_AC_MA_VIB_VEL", Server: "PISRV01",
		Description: "VELOCIDADE DO MANCAL A DO AR DE COMBUSTÃO", Unit: "mm/s", Type: series.Float32,
	}})
}

func failsWith(t *testing.T, err error, status int, text string) {
	t.Helper()
	if transport.StatusOf(err) != status || !strings.Contains(fmt.Sprint(err), text) || errors.Is(err, errAbsent) {
		t.Errorf("error %v, want %d and %q", err, status, text)
	}
}
