package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestVerdict(t *testing.T) {
	task := func(state string, p api.Progress) api.Overview {
		return api.Overview{Status: api.Status{Tasks: []api.TaskState{{Name: "feed", State: state, Progress: p}}}}
	}
	with := func(change func(*api.Overview)) api.Overview {
		o := task(api.TaskFollowing, api.Progress{Tags: 1})
		change(&o)
		return o
	}
	heard := func(c api.Contact) api.Overview {
		c.At = time.Now()
		return with(func(o *api.Overview) {
			o.Endpoints, o.Contacts = []api.EndpointState{{Name: "spare"}}, map[string]api.Contact{"spare": c}
		})
	}
	const notArriving, oneThing = "Some data is not arriving", "1 thing to look at"
	for _, test := range []struct {
		name           string
		overview       api.Overview
		verdict, first string
	}{
		{"a new runtime", api.Overview{}, "Nothing is configured yet", ""},
		{"following", task(api.TaskFollowing, api.Progress{Tags: 1}), "All is well", ""},
		{"a backfill is no fault", task(api.TaskBackfilling, api.Progress{Tags: 1, LagSeconds: 9999}), "Catching up", ""},
		{"a pause is not well", task(api.TaskPaused, api.Progress{Tags: 1}), oneThing, "paused"},
		{"nor is following no tag", task(api.TaskFollowing, api.Progress{}), oneThing, "empty"},
		{"nor lagging", task(api.TaskFollowing, api.Progress{Tags: 1, LagSeconds: 600}), oneThing, "behind"},
		{"a stopped tag goes before rejected values", task(api.TaskFollowing, api.Progress{Tags: 2, Stopped: 1, Rejected: 3}), notArriving, "stopped"},
		{"a task that has gone silent", with(func(o *api.Overview) { o.Silences = map[string]time.Duration{"feed": time.Hour} }), notArriving, "late"},
		{"one that is starved of requests", with(func(o *api.Overview) { o.Silences = map[string]time.Duration{"feed": 2 * time.Minute} }), oneThing, "late"},
		{"one whose tags are all off", task(api.TaskFollowing, api.Progress{Tags: 2, Off: 2}), oneThing, "all off"},
		{"a notice", with(func(o *api.Overview) { o.Tasks[0].Notices = []string{"Mirroring has stopped."} }), oneThing, "notice"},
		{"but not that of backfill_hours", with(func(o *api.Overview) {
			o.Tasks[0].State, o.Tasks[0].Notices = api.TaskBackfilling, []string{api.NoticeOfHours + "22:00-06:00."}
		}), "Catching up", "waiting"},
		{"an endpoint that answers only with 503", heard(api.Contact{Throttled: 3}), oneThing, "throttling"},
		{"one whose failures are made up for", heard(api.Contact{Answered: 9, Failed: 1}), "All is well", ""},
		{"a view counts as a task does", with(func(o *api.Overview) { o.Views = []api.ViewState{{Inputs: api.TaskState{Error: "down"}}} }), notArriving, "failing"},
		{"Missing tags", with(func(o *api.Overview) { o.Patterns = []api.PatternState{{Counts: api.Counts{Total: 1, Missing: 1}}} }), oneThing, "missing"},
		{"a lost node", with(func(o *api.Overview) { o.Cluster = &api.Cluster{Nodes: []api.Node{{State: api.NodeLost}}} }), oneThing, "lost"},
		{"no Temporal, while the work goes on", with(func(o *api.Overview) { o.Cluster = &api.Cluster{Error: "down"} }), oneThing, "failing"},
		{"an endpoint that fails while the tasks go on", heard(api.Contact{Failed: 1}), oneThing, "failing"},
	} {
		concerns := concernsOf(test.overview, survey(test.overview))
		got, _ := verdict(test.overview, concerns)
		if first := append(concerns, concern{})[0].Badge.Word; got.Word != test.verdict || first != test.first {
			t.Errorf("%s: %q, first %q; want %q, first %q", test.name, got.Word, first, test.verdict, test.first)
		}
	}
}

func rendered(t *testing.T, o api.Overview) string {
	t.Helper()
	var page strings.Builder
	if err := pages.ExecuteTemplate(&page, "overview", newOverview(nil, o)); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantCounts(t *testing.T, page string, counts map[string]int) {
	t.Helper()
	for part, want := range counts {
		if got := strings.Count(page, part); got != want {
			t.Errorf("%q is there %d times, want %d", part, got, want)
		}
	}
}

func TestTheOverviewShowsWhichNodeRunsWhat(t *testing.T) {
	node := api.Node{Name: "north", State: api.NodeUp, Work: []api.Work{{Kind: api.KindView, Name: "raw"}, {Kind: api.KindTask, Name: "boilers", Shard: 2, Shards: 3}}}
	page := rendered(t, api.Overview{Status: api.Status{Cluster: &api.Cluster{Nodes: []api.Node{node}}}})
	wantCounts(t, page, map[string]int{"<h2>Nodes": 1, "north": 1, `<span class="badge good">up</span>`: 1, "task boilers (2 of 3), view raw": 1, ">Started</th>": 1})
}

func TestTheOverviewStaysShortAndNamesEveryTask(t *testing.T) {
	o := api.Overview{Silences: map[string]time.Duration{"task 199": time.Hour}}
	for i := range 200 {
		task := api.TaskState{Name: fmt.Sprintf("task %03d", i), State: api.TaskFollowing, Progress: api.Progress{Tags: 1}}
		if i >= 50 && i < 150 {
			task.State, task.Error = api.TaskFailing, "the source is down"
		}
		o.Tasks = append(o.Tasks, task)
	}
	page := rendered(t, o)
	wantCounts(t, page, map[string]int{
		"The source is down.": 2, "And 98 more, among the tasks.": 1, "1 h overdue": 1, "100 failing, 1 late, 99 following": 1,
		"<tr><td": rowsAtAGlance, `class="badge good"`: 1, "99 more": 1, ">task 000<": 1, ">task 149<": 1,
	})
}

func TestATagIsCurrentOnlyWhileItsTaskLooks(t *testing.T) {
	for _, test := range []struct {
		state   string
		silence time.Duration
		want    string
	}{
		{api.TaskFollowing, 0, "current"}, {api.TaskFollowing, 2 * time.Minute, "was current"}, {api.TaskFailing, 0, "was current"}, {api.TaskPaused, 0, "was current"},
	} {
		task := api.TaskDetail{TaskState: api.TaskState{State: test.state}, Silence: test.silence}
		if got := tagBadge(api.TagState{State: api.TagCurrent}, task); got.Word != test.want {
			t.Errorf("%s, %v overdue: %q, want %q", test.state, test.silence, got.Word, test.want)
		}
	}
}

func TestAllHistoryIsCopiedOnlyIfNoTagFallsBehind(t *testing.T) {
	for _, test := range []struct {
		state        string
		stopped, off int
		want         string
	}{
		{api.TaskFollowing, 0, 0, "All history is copied."},
		{api.TaskFollowing, 1, 0, "All history is copied, except for 1 tag stopped by an error."},
		{api.TaskFinished, 1, 2, "All history is copied, except for 1 tag stopped by an error and 2 tags switched off."},
		{api.TaskPaused, 0, 0, "History is copied up to the last poll."},
		{api.TaskFailing, 0, 0, "History is copied up to the last poll."},
	} {
		if got := timeLeft(api.TaskDetail{TaskState: api.TaskState{State: test.state, Progress: api.Progress{Tags: 5, Stopped: test.stopped, Off: test.off}}}); got != test.want {
			t.Errorf("%s: %q, want %q", test.state, got, test.want)
		}
	}
}
