package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// edit is a change to a valid spec, with the paths of the problems that it causes.
type edit[S any] struct {
	name   string
	change func(*S)
	paths  []string
}

func at(paths ...string) []string { return paths }

func checkEdits[S interface{ Validate() Problems }](t *testing.T, valid func() S, edits []edit[S]) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			spec := valid()
			e.change(&spec)
			problems := spec.Validate()
			var paths []string
			for _, p := range problems {
				paths = append(paths, p.Path.String())
			}
			if !slices.Equal(paths, e.paths) || strings.Contains(fmt.Sprint(problems), password) {
				t.Errorf("problems = %q, want them at %q and without the password", problems, e.paths)
			}
		})
	}
}

const password = "hunter2"

func TestEndpointProblems(t *testing.T) {
	type e = Endpoint
	cdf := func(s *e) *CDF {
		s.PI, s.CDF = nil, &CDF{URL: "https://cdf.example.com", Project: "demo", OAuth: OAuth{TokenURL: "https://idp.example.com/token", ClientID: "me"}}
		return s.CDF
	}
	checkEdits(t, func() e {
		return e{Name: "Kjøler 1.a-b_c", PI: &PI{URL: "https://pi.example.com/piwebapi", DataArchive: "PI", Basic: &Basic{Username: "me", Password: new(password)}}}
	}, []edit[e]{
		{"PI", func(*e) {}, nil},
		{"CDF", func(s *e) { cdf(s) }, nil},
		{"name with a slash", func(s *e) { s.Name = "a/b" }, at("name")},
		{"name that is a path step", func(s *e) { s.Name = ".." }, at("name")},
		{"name with a trailing space", func(s *e) { s.Name = "a " }, at("name")},
		{"long name", func(s *e) { s.Name = strings.Repeat("é", 129) }, at("name")},
		{"no kind", func(s *e) { s.PI = nil }, at("")},
		{"two kinds", func(s *e) { s.CDF = &CDF{} }, at("")},
		{"empty PI", func(s *e) { s.PI = &PI{Basic: &Basic{}} }, at("pi.url", "pi.data_archive", "pi.basic.username")},
		{"empty CDF", func(s *e) { *cdf(s) = CDF{} }, at("cdf.url", "cdf.oauth.token_url", "cdf.project", "cdf.oauth.client_id")},
		{"a space", func(s *e) { cdf(s).Space = new("plant-1") }, nil},
		{"a space with a colon", func(s *e) { cdf(s).Space = new("a:b") }, at("cdf.space")},
		{"no scheme", func(s *e) { s.PI.URL = "pi.example.com/piwebapi" }, at("pi.url")},
		{"login in the address", func(s *e) { s.PI.URL = "https://me:" + password + "@pi.example.com" }, at("pi.url")},
		{"query in the address", func(s *e) { s.PI.URL += "?key=" + password }, at("pi.url")},
		{"plain http", func(s *e) { cdf(s).OAuth.TokenURL = "http://localhost.example.com" }, at("cdf.oauth.token_url")},
		{"plain http on loopback", func(s *e) { s.PI.URL = "http://[::1]:8080" }, nil},
		{"plain http when allowed", func(s *e) { s.PI.URL, s.PI.AllowHTTP = "http://pi.example.com", new(true) }, nil},
		{"password in the user name", func(s *e) { s.PI.Basic.Username = "me:" + password }, at("pi.basic.username")},
		{"empty password", func(s *e) { s.PI.Basic.Password = new("") }, at("pi.basic.password_wo")},
		{"file name for a certificate", func(s *e) { s.PI.CACertificate = new("ca.pem") }, at("pi.ca_certificate")},
		{"zero limits", func(s *e) { s.Limits = &Limits{RequestsPerSecond: new(0.0), Concurrency: new(0)} }, at("limits.requests_per_second", "limits.concurrency")},
	})
}

func TestPatternProblems(t *testing.T) {
	type p = Pattern
	schedule := func(text string) func(*p) { return func(s *p) { s.Schedule = &text } }
	checkEdits(t, func() p { return p{Name: "a", Source: "plant", Destination: "cloud", Tags: []string{"SINUSOID"}} }, []edit[p]{
		{"valid", func(*p) {}, nil},
		{"empty", func(s *p) { *s = p{} }, at("name", "source", "destination", "")},
		{"an empty list is a selection", func(s *p) { s.Tags = []string{} }, nil},
		{"bad tag names", func(s *p) { s.Tags = []string{"ok", " ", "BA:*", `\\PI\a`, "a\x00b"} }, at("tags.1", "tags.2", "tags.3", "tags.4")},
		{"query without name or condition", func(s *p) { s.Queries = []Query{{}} }, at("queries.0.name", "queries.0")},
		{"repeated query name", func(s *p) { s.Queries = slices.Repeat([]Query{{Name: "q", NameMask: new("*")}}, 2) }, at("queries.1.name")},
		{"bad masks", func(s *p) { s.Queries = []Query{{Name: "q", NameMask: new(""), PointSource: new("[")}} }, at("queries.0.name_mask", "queries.0.point_source")},
		{"bad template", func(s *p) { s.Mapping = &mapping.Spec{Properties: map[string]string{"name": "[x]"}} }, at("mapping.properties.name")},
		{
			"bad policies", func(s *p) { s.CreateMissing, s.UpdateOnDrift, s.AdoptExisting = new("Auto"), new(""), new(Never) },
			at("create_missing", "update_on_drift", "adopt_existing"),
		},
		{"negative limits", func(s *p) { s.MaxCreates, s.MaxOrphans, s.PreviewLimit = new(-1), new(-1), new(-1) }, at("max_creates", "max_orphans", "preview_limit")},
		{"a type that does not exist", func(s *p) { s.Queries = []Query{{Name: "q", PointType: new("Double")}} }, at("queries.0.point_type")},
		{"a URL for a WebID", func(s *p) { s.WebIDs = []string{"https://pi.example.com/piwebapi/points/F1DP"} }, at("web_ids.0")},
		{"bad exclusions", func(s *p) { s.Exclude, s.KeepInSyncOff = []string{""}, []string{"["} }, at("exclude.0", "keep_in_sync_off.0")},
		{"sizes of zero", func(s *p) { s.TestTagCount, s.PageSize = new(0), new(0) }, at("test_tag_count", "page_size")},
		{"a second set that may not be created", func(s *p) { s.OnKeyChange = new(CreateKeys) }, at("on_key_change")},
		{"taking over from itself", func(s *p) { s.TakesOverFrom = []string{"A"} }, at("takes_over_from.0")},
		{"a name for a GUID", func(s *p) { s.TakeOverMarksFrom = []string{"PISRV01"} }, at("take_over_marks_from.0")},
		{"a negative retention", func(s *p) { s.OrphanRetentionDays = new(-1) }, at("orphan_retention_days")},
		{"an unknown zone", func(s *p) { s.ScheduleTimeZone = new("Oslo") }, at("schedule_time_zone")},
		{"cron", schedule("0 2 * * *"), nil},
		{"interval", schedule("15m"), nil},
		{"short interval", schedule("999ms"), at("schedule")},
		{"short interval in cron's words", schedule("@every 1ms"), at("schedule")},
		{"cron with seconds", schedule("0 0 2 * * *"), at("schedule")},
		{"day that never comes", schedule("0 0 30 2 *"), at("schedule")},
		{"zone alone", schedule("TZ=UTC"), at("schedule")},
		{"empty schedule", schedule(""), at("schedule")},
	})
}

func TestTaskProblems(t *testing.T) {
	checkEdits(t, func() Task { return Task{Name: "a", Pattern: "a", HistoryStart: "*-30d"} }, []edit[Task]{
		{"valid", func(*Task) {}, nil},
		{"empty", func(s *Task) { *s = Task{} }, at("name", "pattern", "history_start")},
		{"start without a sign", func(s *Task) { s.HistoryStart = "30d" }, at("history_start")},
		{"start in the future", func(s *Task) { s.HistoryStart = "*+30d" }, at("history_start")},
		{"shortest interval", func(s *Task) { s.PollInterval = new("100ms") }, nil},
		{"interval without a unit", func(s *Task) { s.PollInterval = new("30") }, at("poll_interval")},
		{"long interval", func(s *Task) { s.PollInterval = new("25h") }, at("poll_interval")},
		{"every option", func(s *Task) {
			s.HistoryEnd, s.BackfillHours, s.ExistingHistory, s.Deletes = new("*"), new("22:00-06:00 Europe/Oslo"), new(TrustHistory), new(MirrorExtras)
			s.MaxCatchUp, s.ExpandBefore, s.ExpandAfter, s.MaxDeletes, s.VerifyValuesPerSecond = new("7d"), new("0s"), new("1h"), new(1), new(0)
			s.SnapshotMasks, s.DisabledTags, s.ExtractionPipeline = []string{"FI-*"}, []string{"TI-[12]"}, new("pi")
			s.IncidentEvents = &IncidentEvents{Source: "pi", RepairWindow: new("30d")}
		}, nil},
		{"end before the start", func(s *Task) { s.HistoryEnd = new("*-31d") }, at("history_end")},
		{"a fixed end stays valid as a relative start passes it", func(s *Task) { s.HistoryEnd = new("2020-01-01T00:00:00Z") }, nil},
		{"a bad start is not held against the end", func(s *Task) { s.HistoryStart, s.HistoryEnd = "soon", new("*-1d") }, at("history_start")},
		{"end that is no time", func(s *Task) { s.HistoryEnd = new("") }, at("history_end")},
		{"unknown choices", func(s *Task) { s.ExistingHistory, s.Deletes = new("Trust"), new("") }, at("existing_history", "deletes")},
		{"hours without minutes", func(s *Task) { s.BackfillHours = new("22-06") }, at("backfill_hours")},
		{"hours in an unknown zone", func(s *Task) { s.BackfillHours = new("22:00-06:00 Oslo") }, at("backfill_hours")},
		{"catch-up within two polls", func(s *Task) { s.PollInterval, s.MaxCatchUp = new("1h"), new("119m") }, at("max_catch_up")},
		{"negative expansions", func(s *Task) { s.ExpandBefore, s.ExpandAfter = new("-1s"), new("-1d") }, at("expand_before", "expand_after")},
		{"more days than a duration holds", func(s *Task) { s.ExpandBefore = new("200000d") }, at("expand_before")},
		{"bad masks", func(s *Task) { s.SnapshotMasks, s.DisabledTags = []string{"*", "["}, []string{""} }, at("snapshot_masks.1", "disabled_tags.0")},
		{"limits too low", func(s *Task) { s.MaxDeletes, s.VerifyValuesPerSecond = new(0), new(-1) }, at("max_deletes", "verify_values_per_second")},
		{"empty pipeline", func(s *Task) { s.ExtractionPipeline = new("") }, at("extraction_pipeline")},
		{"bad events", func(s *Task) {
			s.IncidentEvents = &IncidentEvents{ExternalIDPrefix: new(strings.Repeat("x", 181)), RepairWindow: new("59s")}
		}, at("incident_events.source", "incident_events.external_id_prefix", "incident_events.repair_window")},
	})
}

func TestSelectionProblems(t *testing.T) {
	checkEdits(t, func() Selection { return Selection{Task: "a"} }, []edit[Selection]{
		{"all that is copied", func(*Selection) {}, nil},
		{"one instant", func(s *Selection) { s.Start, s.End = "*-1h", "*-1h" }, nil},
		{"only an end", func(s *Selection) { s.End = "1999-01-01T00:00:00Z" }, nil},
		{"end before the start", func(s *Selection) { s.Start, s.End = "*-1h", "*-2h" }, at("end")},
		{"no times", func(s *Selection) { s.Start, s.End = "soon", "later" }, at("start", "end")},
		{"bad mask", func(s *Selection) { s.Tags = []string{"a", `b\`} }, at("tags.1")},
	})
}

func TestTagFilterProblems(t *testing.T) {
	checkEdits(t, func() TagFilter { return TagFilter{Task: "a"} }, []edit[TagFilter]{
		{"no condition", func(*TagFilter) {}, nil},
		{"every condition", func(f *TagFilter) { f.NameMask, f.State, f.Limit = "FI*", TagRepairing, 100_000 }, nil},
		{"all wrong", func(f *TagFilter) { f.NameMask, f.State, f.Limit = "[", "Stopped", -1 }, at("name_mask", "state", "limit")},
	})
}

func TestIncidentFilterProblems(t *testing.T) {
	checkEdits(t, func() IncidentFilter { return IncidentFilter{} }, []edit[IncidentFilter]{
		{"first page", func(*IncidentFilter) {}, nil},
		{"later page", func(f *IncidentFilter) { f.After = "17" }, nil},
		{"all wrong", func(f *IncidentFilter) { f.After, f.Limit = "x", 100_001 }, at("after", "limit")},
	})
}

func TestProblemsSayWhatToDo(t *testing.T) {
	task := func(change func(*Task)) Problems {
		s := Task{Name: "a", Pattern: "a", HistoryStart: "*-30d"}
		change(&s)
		return s.Validate()
	}
	for want, problems := range map[string]Problems{
		`"*-31d" is before history_start, so nothing would be copied; swap the two`: task(func(s *Task) { s.HistoryEnd = new("*-31d") }),
		`"all" is not allowed; use "keep" or "mirror"`:                              task(func(s *Task) { s.Deletes = new("all") }),
		`"30s" is too short; use at least 1m0s`:                                     task(func(s *Task) { s.MaxCatchUp = new("30s") }),
		`write it with its unit, such as "30s"`:                                     task(func(s *Task) { s.ExpandAfter = new("5") }),
		`unknown time zone Oslo. Write it as "22:00-06:00"`:                         task(func(s *Task) { s.BackfillHours = new("22:00-06:00 Oslo") }),
		`"*-2h" is before the start; swap the two`:                                  Selection{Start: "*-1h", End: "*-2h"}.Validate(),
		`"late" is not allowed; use "off" or "stopped"`:                             TagFilter{State: "late"}.Validate(),
	} {
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("problems = %q, want one with %q", problems, want)
		}
	}
}

func TestCDFDefaultMappingObeysItsOwnRules(t *testing.T) {
	if _, faults := mapping.Compile(mapping.Spec{}, &CDFRules); faults != nil {
		t.Errorf("faults = %q", faults)
	}
}
