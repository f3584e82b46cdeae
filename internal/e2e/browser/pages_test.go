package browser

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// What a PI administrator could type into a description.
const (
	markup  = `<img src=x onerror=alert(1)><script>alert(2)</script> "quoted" & <b>bold</b>`
	formula = `=HYPERLINK("x","y")`
	oddName = `F<b>&#1 50%+x`
)

// mill returns a plant and its runtime, with a tag of each sort and of each trouble.
func mill(t *testing.T) (*plant.Plant, *plant.Runtime) {
	t.Helper()
	p, r := plant.Connected(t, "CLASH", "GONE")
	for _, point := range []pi.Point{
		{Name: "FLOW", Descriptor: markup, EngineeringUnits: "m³/h"},
		{Name: oddName, Descriptor: formula},
		{Name: "VALVE", PointType: "Digital", DigitalSetName: "Valve"},
		{Name: "NOTE", PointType: "String"},
	} {
		plant.Must(t, p.PI.AddPoint(point))
	}
	for i := range 120 {
		p.AddTags(fmt.Sprintf("SPARE.%03d", i))
	}
	p.Call("/timeseries", map[string]any{"items": []any{map[string]any{"externalId": "pi:CLASH", "isString": true}}}, new(any))
	at := func(minutes time.Duration) time.Time {
		return time.Now().Add(-minutes * time.Minute).Truncate(time.Second)
	}
	p.Record("FLOW", 5*time.Hour, 10, 11, 950, 12, 11)
	plant.Must(t, errors.Join(
		p.PI.Insert("FLOW", pi.Event{Time: at(200), Value: pi.SystemState("I/O Timeout")}, pi.Event{Time: at(100), Value: 10.0}),
		p.PI.Insert("VALVE", pi.Event{Time: at(300), Value: "Open"}, pi.Event{Time: at(100), Value: "Shut"}),
		p.PI.Insert("NOTE", pi.Event{Time: at(300), Value: markup}, pi.Event{Time: at(200), Value: formula}, pi.Event{Time: at(100), Value: "long long " + strings.Repeat("é", 600)}),
	))
	return p, r
}

func TestEveryPage(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	p, r := mill(t)
	p.LoadExampleModel()
	pattern, task := plant.Pattern(), plant.Task()
	task.PollInterval, task.VerifyValuesPerSecond, task.Description = new("1s"), new(0), new(markup)
	r.Apply(pattern)
	r.PutTask(task)
	plant.AwaitTask(t, r.Client, api.TaskFollowing)
	sync := plant.AssetSync()
	sync.Destination, sync.DestinationPath = "cloud", "Sites"
	planned, err := r.TryPlanAssets(sync)
	plant.Must(t, err)
	_, err = r.TryApplyAssets(sync, planned)
	plant.Must(t, err)
	r.PutEndpoint(api.Endpoint{Name: "local", Stage: &api.Stage{}})
	view := plant.View()
	view.Queries, view.Tags, view.PollInterval = nil, []string{"FLOW"}, new("1s")
	r.PutView(view)
	r.AwaitView("raw", api.TaskFollowing)
	p.DeleteSeries("pi:GONE")
	p.Record("GONE", 0, 1)
	plant.AwaitStatus(t, r.Client, "a stopped tag and a rejected value", func(s api.Status) bool { return s.Tasks[0].Stopped == 1 && s.Tasks[0].Rejected > 0 })
	_, err = r.Repair(t.Context(), api.Selection{Task: "feed", Tags: []string{"FLOW"}, Start: "*-2h", End: "*-1h"})
	plant.Must(t, err)
	p.WriteValue("pi:FLOW", time.Now().Add(-4*time.Hour).UnixMilli(), 77)

	b.open(localConsole(t, r))
	home := eval[string](b, `location.href`)
	for _, page := range []struct {
		name  string
		drive func(tab)
	}{
		{"overview", driveOverview},
		{"pattern", drivePattern},
		{"asset sync", func(b tab) {
			b.follow("model")
			b.says("Asset sync", `\\AF01\Plant`, "element")
		}},
		{"task", driveTask},
		{"view", func(b tab) {
			b.follow("raw")
			b.says("View", "Rows published", "FLOW")
		}},
		{"number tag", driveNumberTag},
		{"other tags", driveOtherTags},
		{"logs", driveLogs},
		{"preview", func(b tab) {
			plant.Must(b, p.PI.EditPoint("FLOW", func(point *pi.Point) { point.Descriptor = formula }))
			b.open(api.PreviewPage(r.Plan(pattern).Changes.Digest))
			b.says("Plan for boilers", "conflict CLASH")
			b.follow("To update")
			plant.Equal(b, "old and new", eval[[]string](b, `[...document.querySelectorAll("td.old, td.new")].map((e) => e.textContent)`), []string{markup, formula})
			plant.Contains(b, b.export(), `"'=HYPERLINK(""x"",""y"")"`)
		}},
	} {
		t.Run(page.name, func(t *testing.T) {
			b := tab{t, b.ctx}
			b.open(home)
			page.drive(b)
		})
	}
}

func driveOverview(b tab) {
	b.says("Some data is not arriving", "feed following", "raw following", "boilers conflicts", "model in sync", "plant", "cloud")
	plant.Contains(b, eval[string](b, `document.querySelector(".concerns li").innerText`), "1 tag stopped")
	b.do(chromedp.KeyEvent(kb.Tab))
	plant.Equal(b, "the first stop of the keyboard", eval[string](b, `document.activeElement.textContent`), "Skip to the content")
	b.await(`document.querySelectorAll(".plot path").length === 4`)
	b.follow("30 d")
	plant.Equal(b, "the span in the URL", eval[string](b, `location.search`), "?span=30d")
	b.follow("Filter or export")
	b.says("Tasks", "feed following", "1 tag stopped")
	plant.Contains(b, b.export(), "feed,following,125")
}

func drivePattern(b tab) {
	b.follow("boilers")
	b.says("Found 125 of 126 tags", "Conflicts 1", "all 126", "CLASH", "is of type string")
	plant.Equal(b, "rows of the first page", b.count("#list tbody tr"), 100)
	b.follow("Next page")
	plant.Equal(b, "rows of the last page", b.count("#list tbody tr"), 25)
	b.submit("source", "spare.11")
	plant.Contains(b, eval[string](b, `location.search`), "source=spare.11")
	b.await(`document.querySelectorAll("#list tbody tr").length === 10`)
	plant.Equal(b, "lines of its CSV", strings.Count(b.export(), "\n"), 11)
	b.submit("source", markup)
	b.awaitText("Nothing fits these filters")
	b.follow("Conflicts")
	b.says("Left as they are", "conflict CLASH")
}

func driveTask(b tab) {
	b.follow("feed")
	b.says(markup, "Backfill 99.", "All history is copied, except for 1 tag", "switched off in the background", "Stopped tags", "GONE", "no longer exists", "Rejected values", "NOTE")
	b.follow("See the list")
	plant.Equal(b, "stopped tags", b.count("#list tbody tr"), 1)
	b.open("rejects?name=feed")
	b.says("NOTE", "long long")
}

func driveNumberTag(b tab) {
	b.follow("feed")
	b.follow("FLOW")
	b.says(markup, "m³/h", "sides differ", "7 values equal, 0 missing, 0 different, 1 extra", "950 at", "I/O Timeout", "(none) 77", "Incidents in this range")
	plant.Equal(b, "lanes", lanes(b), []string{"Bad", "Differs", "Incident"})
	plant.Equal(b, "lines that reach the spike", eval[int](b, `[...document.querySelectorAll(".line")].filter((e) => e.getBBox().height > 900).length`), 2)

	// The right third of a day holds all the values.
	box := eval[[]float64](b, `{ const r = document.querySelector(".canvas").getBoundingClientRect(); [r.left + r.width * 2 / 3, r.right - 1, r.top + 50] }`)
	b.leave(func() {
		b.do(chromedp.MouseEvent("mousePressed", box[0], box[2], chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent("mouseMoved", box[1], box[2], chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", box[1], box[2], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	})
	plant.Equal(b, "hours after the drag", eval[int](b, `{ const d = document.querySelector(".plot").dataset; Math.round((d.end - d.start) / 3600000) }`), 8)
	b.says("7 values equal")
	b.follow("Earlier")
	b.says("Neither side has a value")
	b.submit("start", "soon")
	b.says(`"soon" is not a time`)
}

func driveOtherTags(b tab) {
	b.follow("boilers")
	b.follow(oddName)
	b.says(oddName, formula)
	b.open("tag?pattern=boilers&tag=VALVE")
	b.says("sides agree")
	plant.Equal(b, "a digital tag's lanes", lanes(b), []string{"Open", "Shut"})
	b.open("tag?pattern=boilers&tag=NOTE")
	plant.Equal(b, "a string tag's first lanes", lanes(b)[:2], []string{markup, formula})
	b.follow("List the values")
	b.says(markup, formula)
	plant.Contains(b, b.export(), `"'=HYPERLINK(`)
}

func lanes(b tab) []string {
	return eval[[]string](b, `[...document.querySelectorAll(".lane")].map((e) => e.textContent)`)
}

func driveLogs(b tab) {
	b.follow("Incidents")
	b.says("feed Repair")
	b.follow("Runs")
	b.says("succeeded create 125", "running")
	b.follow("Audit")
	b.submit("tag", "flow")
	b.await(`document.querySelector("td summary")?.focus() ?? document.activeElement.matches("summary")`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.says("create FLOW", markup)
}

func TestTheOverviewFollowsThePlant(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	p, r := plant.New(t, "A"), plant.NewRuntime(t)
	b.open(localConsole(t, r))
	b.says("Nothing is configured yet", "terraform apply")
	eval[bool](b, `window.same = true`)

	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	r.Apply(plant.Pattern())
	r.PutTask(plant.PollingTask())
	b.awaitText("All is well")
	eval[bool](b, `[...document.links].find((a) => a.textContent === "boilers").focus(), true`)
	eval[bool](b, `getSelection().selectAllChildren(document.querySelector("footer")), true`) // which must not hold a verdict
	p.Source.Intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	b.awaitText("Some data is not arriving")
	b.says("login was refused")
	plant.Equal(t, "the same page, and the focus", eval[[]any](b, `[window.same, document.activeElement.textContent]`), []any{true, "boilers"})
	b.check()
	const greyed = `getComputedStyle(document.querySelector("h1"), "::before").content.includes("Earlier")`
	b.press("Pause refresh")
	b.await(`document.title.startsWith("Paused") && ` + greyed)
	b.press("Resume refresh")
	b.await(`!` + greyed)
	r.Stop()
	b.awaitText("it cannot be refreshed")
	b.await(greyed)
}

func TestALinkFromAPullRequestSurvivesSignIn(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	p, r := plant.New(t, "A"), plant.NewSharedRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	link := r.As(api.RolePlan).Plan(plant.Pattern()).Changes.Link
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><h1>Pull request</h1><a href="%s">See every change</a>`, link)
	}))
	defer forge.Close()
	fromForge := func() {
		b.open(strings.Replace(forge.URL, "127.0.0.1", "localhost", 1)) // another site
		b.follow("See every change")
	}

	fromForge()
	b.submit("token", "tagsync_wrong")
	b.says("not one of this runtime's")
	b.submit("token", r.Token("reviewer", api.RoleRead))
	b.says("Plan for boilers", "create A pi:A", "token reviewer")
	plant.Equal(t, "the address, and the cookies that a script sees", eval[[]string](b, `[location.href, document.cookie]`), []string{link, ""})
	fromForge()
	b.says("Plan for boilers")
	b.follow("Sign out")
	b.submit("token", r.Token("operator", api.RoleRead))
	b.says("No task is running")
	b.leave(func() {
		_, err := r.RevokeToken(t.Context(), "operator")
		plant.Must(t, err)
	})
	b.says("Sign in", "has been revoked")
}

func TestALongSearchGoesOnByItself(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	p, r := plant.NewWith(t, pi.Config{Generate: 60_000}, cdf.Config{}), plant.NewRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	digest := r.Plan(plant.Pattern()).Changes.Digest
	b.open(localConsole(t, r))
	// One tag in 500 fits, so the first page is spread over more of the set than one request reads.
	b.open(api.PreviewPage(digest) + "&tag=*[05]00")
	const rows = `[...document.querySelectorAll("#list td:nth-child(2)")].map((e) => e.textContent)`
	want := func(from, to int) (names []string) {
		for n := from; n <= to; n += 500 {
			names = append(names, fmt.Sprintf("SIM.%07d", n))
		}
		return names
	}
	b.await(`document.querySelector("[rel=next]")`)
	plant.Equal(t, "the first page", eval[[]string](b, rows), want(500, 50_000))
	b.follow("Next page")
	b.await(`!document.querySelector("[data-search]")`)
	plant.Equal(t, "the last page", eval[[]string](b, rows), want(50_500, 60_000))
}
