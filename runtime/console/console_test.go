package console_test

import (
	"encoding/csv"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/console"
)

// reply is an answer that was not followed.
type reply struct {
	*http.Response
	text string
}

// send takes headers as names and values.
func send(t *testing.T, method, address string, form url.Values, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
	plant.Must(t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	plant.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	plant.Must(t, err)
	return reply{response, html.UnescapeString(string(body))}
}

// shared returns a plant with a shared runtime, and a function that gets one of its pages with a read token.
func shared(t *testing.T, tags ...string) (*plant.Plant, *plant.Runtime, func(page string) reply) {
	t.Helper()
	t.Parallel()
	p, r := plant.New(t, tags...), plant.NewSharedRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	token := r.Token("reader", api.RoleRead)
	return p, r, func(page string) reply {
		t.Helper()
		return send(t, http.MethodGet, r.URL()+api.RouteConsole+page, nil, "Authorization", "Bearer "+token)
	}
}

func TestSessions(t *testing.T) {
	_, r, _ := shared(t)
	token := r.Token("ops", api.RoleApply)
	signIn := func(next string, headers ...string) reply {
		return send(t, http.MethodPost, r.URL()+"/console/sign-in", url.Values{"token": {" " + token + "\n"}, "next": {next}}, headers...)
	}
	for next, want := range map[string]string{
		"preview?digest=abc": "./preview?digest=abc", "https://example.com/": "./", "//example.com": "./", `\\example.com`: "./", "../v1/status": "./", "sign-out": "./",
	} {
		plant.Equal(t, "where "+next+" leads", signIn(next).Header.Get("Location"), want)
	}
	plant.Equal(t, "a form on another site", signIn("", "Sec-Fetch-Site", "cross-site").StatusCode, http.StatusForbidden)
	plant.Equal(t, "secure behind a proxy that ends TLS", signIn("", "Sec-Fetch-Site", "same-origin", "Origin", "https://tagsync.example.com").Cookies()[0].Secure, true)

	cookie, other := signIn("").Cookies()[0], signIn("").Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(token, cookie.Value) || strings.Contains(cookie.Value, token) {
		t.Errorf("the cookie is %s", cookie)
	}
	with := func(c *http.Cookie, method, path string) int {
		return send(t, method, r.URL()+path, nil, "Cookie", c.Name+"="+c.Value).StatusCode
	}
	plant.Equal(t, "the API with the cookie", with(cookie, http.MethodGet, api.RouteStatus), http.StatusUnauthorized)
	plant.Equal(t, "the API with its secret", send(t, http.MethodGet, r.URL()+api.RouteStatus, nil, "Authorization", "Bearer "+cookie.Value).StatusCode, http.StatusUnauthorized)
	plant.Equal(t, "a token in the URL", send(t, http.MethodGet, r.URL()+"/console/?token="+token, nil).StatusCode, http.StatusUnauthorized)

	r.Stop()
	r.Start()
	plant.Equal(t, "in another process", with(cookie, http.MethodGet, "/console/"), http.StatusOK)
	plant.Equal(t, "signing out", with(cookie, http.MethodPost, "/console/sign-out"), http.StatusSeeOther)
	plant.Equal(t, "a copy of the cookie afterwards", with(cookie, http.MethodGet, "/console/"), http.StatusUnauthorized)
	plant.Equal(t, "another session", with(other, http.MethodGet, "/console/audit"), http.StatusOK)
	_, err := r.RevokeToken(t.Context(), "ops")
	plant.Must(t, err)
	plant.Equal(t, "once its token is revoked", with(other, http.MethodGet, "/console/audit"), http.StatusUnauthorized)

	log, err := os.ReadFile(r.Home.Log())
	plant.Must(t, err)
	plant.Equal(t, "a secret in the log", strings.Contains(string(log), token) || strings.Contains(string(log), other.Value), false)
}

func TestEveryPageIsGuardedAndSaysWhatIsWrong(t *testing.T) {
	_, r, get := shared(t, "A")
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	for _, route := range console.Routes() {
		got := get(route.Page + "?name=boilers&pattern=boilers&tag=A")
		plant.Contains(t, got.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
		plant.NoSecretIn(t, route.Page, []byte(got.text))
	}
	plant.NoSecretIn(t, "the endpoints' audit", []byte(get("audit?kind=endpoint").text))
	for _, test := range []struct {
		page   string
		status int
		says   string
	}{
		{"absent", http.StatusNotFound, "check the address"},
		{"pattern?name=absent", http.StatusNotFound, `no pattern named "absent"`},
		{"task?name=absent", http.StatusNotFound, `no task or view named "absent"`},
		{"tag?pattern=boilers&tag=B", http.StatusNotFound, `no tag named "B"`},
		{"preview?digest=gone", http.StatusNotFound, "plan again"},
		{"changes.csv?digest=gone&action=conflict", http.StatusNotFound, "plan again"},
		{"?span=1y", http.StatusUnprocessableEntity, `use "15m"`},
		{"pattern?name=boilers&source=[*", http.StatusUnprocessableEntity, "must open a set"},
		{"pattern?name=boilers&source=[", http.StatusOK, "Nothing fits"},
		{"pattern?name=boilers&last_sync_older_than=7", http.StatusUnprocessableEntity, "with its unit"},
		{"leftovers?name=boilers&after=-1.0", http.StatusUnprocessableEntity, "from its first page"},
		{"tasks?after=x", http.StatusUnprocessableEntity, "from its first page"},
		{"tasks?name=[*", http.StatusUnprocessableEntity, "must open a set"},
		{"pattern", http.StatusUnprocessableEntity, "lacks its name="},
		{"preview?digest=", http.StatusUnprocessableEntity, "lacks its digest="},
		{"values?pattern=boilers", http.StatusUnprocessableEntity, "lacks its tag="},
		{"audit?name=%zz", http.StatusUnprocessableEntity, "garbled"},
		{"audit?name=%00", http.StatusUnprocessableEntity, "garbled"},
		{"audit?tag=%ff", http.StatusUnprocessableEntity, "garbled"},
		{"pattern?name=boilers&kind=odd", http.StatusUnprocessableEntity, "pattern, asset_sync"},
		{"pairs.csv?name=boilers&orphaned=true", http.StatusUnprocessableEntity, "choose from: yes, no"},
		{"incidents?state=closed", http.StatusUnprocessableEntity, `State cannot be "closed"`},
		{"pattern?name=boilers&type=float32", http.StatusOK, "<option selected>Float32"},
		{"nodes", http.StatusOK, "works alone"},
		{"runs?name=absent", http.StatusNotFound, `value="absent"`},
		{"tag?pattern=boilers&tag=A&start=03/04/2024", http.StatusUnprocessableEntity, "either way round"},
		{"tag?pattern=boilers&tag=A&start=*&end=*", http.StatusUnprocessableEntity, "a start before the end"},
		{"tag?pattern=boilers&tag=A&start=1970-01-01&end=2100-01-01", http.StatusOK, "Neither side has a value"},
	} {
		got := get(test.page)
		plant.Equal(t, "the status of "+test.page, got.StatusCode, test.status)
		plant.Contains(t, got.text, test.says)
	}
}

func TestAnExportHasEveryRowThatFits(t *testing.T) {
	t.Parallel()
	p, r := plant.NewWith(t, pi.Config{Generate: 5100}, cdf.Config{}, "OTHER"), plant.NewSharedRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	address := r.URL() + "/console/changes.csv?tag=sim&digest=" + r.Plan(plant.Pattern()).Changes.Digest
	text := send(t, http.MethodGet, address, nil, "Authorization", "Bearer "+r.Token("reader", api.RoleRead)).text
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\uFEFF"))).ReadAll()
	plant.Must(t, err)
	plant.Equal(t, "rows", len(rows), 1+5100)
	plant.Equal(t, "the first and last", []string{rows[0][0], rows[1][1], rows[5100][1]}, []string{"action", "SIM.0000001", "SIM.0005100"})
	plant.Contains(t, rows[1][slices.Index(rows[0], "properties")], `name: "SIM.0000001"`)
}

func TestAnExportThatFailsPartWayDoesNotLookWhole(t *testing.T) {
	p, r, _ := shared(t, "A")
	p.Record("A", 100*time.Hour, make([]float64, 5500)...)
	r.Apply(plant.Pattern())
	r.PutTask(api.Task{Name: "feed", Pattern: "boilers", HistoryStart: "*-5d", HistoryEnd: new("*")})
	plant.AwaitTask(t, r.Client, api.TaskFinished)
	var reads atomic.Int32
	p.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/data/list") && reads.Add(1) > 1 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		p.CDF.ServeHTTP(w, r)
	})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL()+"/console/values.csv?pattern=boilers&tag=A&start=*-5d", nil)
	plant.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token("exporter", api.RoleRead))
	response, err := http.DefaultClient.Do(request)
	plant.Must(t, err)
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); len(body) == 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %d bytes and %v, want a download that is cut", len(body), err)
	}
}

func TestAPlanLinksToItsPreview(t *testing.T) {
	_, r, get := shared(t, "A")
	plant.Equal(t, "on the socket", r.Plan(plant.Pattern()).Changes.Link, "")
	changes := r.As(api.RolePlan).Plan(plant.Pattern()).Changes
	plant.Equal(t, "by the plan's address", changes.Link, r.URL()+"/console/preview?digest="+changes.Digest)
	plant.Contains(t, get(api.PreviewPage(changes.Digest)).text, "1 to create", "pi:A", "<dt>name</dt><dd><ins>A</ins>")

	r.Stop()
	r.Config.Network.PublicURL = "https://example.com/tagsync/"
	r.Start()
	plant.Equal(t, "by the operator's", r.Apply(plant.Pattern()).Changes.Link, "https://example.com/tagsync/console/preview?digest="+changes.Digest)
	plant.Equal(t, "with nothing to list", r.Plan(plant.Pattern()).Changes.Link, "")
}

func TestHistoryOutlivesARestart(t *testing.T) {
	p, r, get := shared(t, "A")
	p.Record("A", 2*time.Hour, make([]float64, 100)...)
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	r.AwaitCopied(100)
	r.Stop()
	r.Start()
	peak := regexp.MustCompile(`Peak \(shade\): [1-9]`)
	plant.Await(t, "the values of the last process in the plots", func() bool {
		overview := get("").text
		return peak.MatchString(overview) && peak.MatchString(get("task?name=feed&span=30d").text) && strings.Count(overview, ">answering<") == 2
	})
}

func TestATagShowsTheSideThatAnswers(t *testing.T) {
	p, r, get := shared(t, "A")
	p.Record("A", time.Hour, 1, 2, 3)
	r.Apply(plant.Pattern())
	plant.Contains(t, get("tag?pattern=boilers&tag=A").text, "not copied", "0 missing", "Not compared: 3")
	p.Destination.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	plant.Contains(t, get("tag?pattern=boilers&tag=A").text, "The values at cloud could not be read", "not compared", "Source: 3 values from 1 to 3")
}

func TestEndpointsOnThisMachineAreHeard(t *testing.T) {
	p, r, get := shared(t, "A")
	p.Record("A", time.Hour, 1)
	r.PutEndpoint(api.Endpoint{Name: "local", Stage: &api.Stage{}})
	r.PutEndpoint(api.Endpoint{Name: "lake", Files: &api.Files{Folder: new("lake")}})
	view := plant.View()
	r.PutView(view)
	view.Name, view.Destination = "files", "lake"
	r.PutView(view)
	plant.Await(t, "the stage and the folder to be answering", func() bool {
		text := get("endpoints.csv").text
		return strings.Contains(text, "local,answering,stage") && strings.Contains(text, "lake,answering,files")
	})
	plant.Contains(t, get("task?name=files").text, "<dt>To</dt><dd>lake<", "<dd>"+*view.Table+"<")
}

func TestTheListOfAKindFiltersPagesAndExports(t *testing.T) {
	_, r, get := shared(t, "A", "B", "C")
	for _, name := range []string{"A", "B", "C"} {
		pattern := plant.Pattern()
		if pattern.Name, pattern.Queries, pattern.Tags = "line "+name, nil, []string{name}; name == "C" {
			pattern.CreateMissing = nil
		}
		r.Apply(pattern)
	}
	names := regexp.MustCompile(`(?m)(?:^|>)line (.)`)
	for page, want := range map[string]string{
		"patterns": "CAB", "patterns?limit=2": "CA", "patterns?after=2": "B", "patterns?name=e+b": "B", "patterns.csv?attention=no": "AB", "patterns.csv?attention=yes": "C",
	} {
		got := ""
		for _, name := range names.FindAllStringSubmatch(get(page).text, -1) {
			got += name[1]
		}
		plant.Equal(t, page, got, want)
	}
	plant.Contains(t, get("patterns?limit=2").text, `rel="next" href="./patterns?after=2`, "1 tag Missing")
}
