package store

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var noon = time.Date(2024, 1, 15, 12, 0, 0, 123456789, time.UTC)

func (f fixture) addIncident(task int64, i api.Incident) *Incident {
	f.Helper()
	stored := &Incident{Incident: i}
	f.ok(f.AddIncident(f.ctx, task, stored))
	return stored
}

func TestIncidentIsOpenUntilItsRepairCompletes(t *testing.T) {
	onBoth(t, func(f fixture) {
		task, other := f.create("Task"), f.create("other")
		lease := f.lease(task)
		i := Incident{Queued: 1<<60 + 1, Copied: true, Foreign: true, Incident: api.Incident{
			Task: "Task", Type: api.DataLoss, Subtype: api.Other, Note: "a\x00b", Start: noon, Tags: []string{"é*"}, Skipped: true, Unbounded: true,
			Remaining: 1, Blocked: 2, Written: 3, Deleted: 4, Kept: 5,
		}}
		f.ok(f.SaveIncident(f.ctx, lease, &i))
		f.equal("new", must(f.OpenIncidents(f.ctx, task)), []Incident{i})
		f.equal("another task's", must(f.OpenIncidents(f.ctx, other)), []Incident{})

		i.End, i.RepairStartedAt = noon.Add(time.Hour), noon.Add(2*time.Hour)
		f.ok(f.SaveIncident(f.ctx, lease, &i))
		closed := i
		closed.RepairCompletedAt = noon.Add(3 * time.Hour)
		f.ok(f.SaveIncident(f.ctx, f.lease(other), &closed))
		f.equal("changed, but not under another task's lease", must(f.OpenIncidents(f.ctx, task)), []Incident{i})

		f.ok(f.SaveIncident(f.ctx, lease, &closed))
		f.equal("closed", must(f.OpenIncidents(f.ctx, task)), []Incident{})
		f.equal("listed", must(f.Incidents(f.ctx, api.IncidentFilter{})).Items, []api.Incident{closed.Incident})
	})
}

func TestReferenceIsStoredOncePerTask(t *testing.T) {
	onBoth(t, func(f fixture) {
		task, other := f.create("a"), f.create("b")
		ours := f.addIncident(task, api.Incident{})
		unnamed := *ours
		ours.Reference = "ours"
		f.ok(f.NameIncident(f.ctx, ours))
		f.ok(f.SaveIncident(f.ctx, f.lease(task), &unnamed))
		f.addIncident(task, api.Incident{Reference: "closed", RepairCompletedAt: noon})
		for _, tt := range []struct {
			name, reference string
			task            int64
			stored          bool
		}{
			{"our own, saved since by a unit that does not know its name", "ours", task, false},
			{"a closed one", "closed", task, false},
			{"for another task", "ours", other, true},
			{"without a name", "", task, true},
			{"another without a name", "", task, true},
		} {
			f.equal(tt.name, f.addIncident(tt.task, api.Incident{Reference: tt.reference}).ID != 0, tt.stored)
		}
	})
}

func TestIncidentsAreListedNewestFirst(t *testing.T) {
	onBoth(t, func(f fixture) {
		task, other := f.create("Kjøler"), f.create("other")
		a, b := f.addIncident(task, api.Incident{}).ID, f.addIncident(task, api.Incident{RepairCompletedAt: noon}).ID
		c, d := f.addIncident(other, api.Incident{}).ID, f.addIncident(task, api.Incident{}).ID
		f.addIncident(f.create("destroyed"), api.Incident{})
		f.ok(f.patterns.Delete(f.ctx, "destroyed"))
		for _, tt := range []struct {
			name   string
			filter api.IncidentFilter
			pages  [][]int64
		}{
			{"of tasks that exist", api.IncidentFilter{}, [][]int64{{d, c, b, a}}},
			{"a full last page has no next", api.IncidentFilter{Page: api.Page{Limit: 2}}, [][]int64{{d, c}, {b, a}}},
			{"of one task, in any case", api.IncidentFilter{Task: "KJØLER", Page: api.Page{Limit: 2}}, [][]int64{{d, b}, {a}}},
			{"open", api.IncidentFilter{Open: true}, [][]int64{{d, c, a}}},
			{"by id", api.IncidentFilter{ID: b}, [][]int64{{b}}},
			{"an id beyond 32 bits", api.IncidentFilter{ID: 1 << 40}, [][]int64{nil}},
		} {
			var pages [][]int64
			for more := true; more; {
				list := must(f.Incidents(f.ctx, tt.filter))
				var ids []int64
				for _, i := range list.Items {
					ids = append(ids, i.ID)
				}
				pages, tt.filter.After, more = append(pages, ids), list.Next, list.Next != ""
			}
			f.equal(tt.name, pages, tt.pages)
		}
	})
}

func TestIncidentIsPublishedAgainWhenItsJournalEntryChanges(t *testing.T) {
	onBoth(t, func(f fixture) {
		task := f.create("a")
		lease, i := f.lease(task), f.addIncident(task, api.Incident{Start: noon})
		f.addIncident(task, api.Incident{})
		f.addIncident(f.create("b"), api.Incident{})
		unpublished := func() []Incident { return must(f.UnpublishedIncidents(f.ctx, task, 9)) }
		f.equal("new, and up to a limit", []int{len(unpublished()), len(must(f.UnpublishedIncidents(f.ctx, task, 1)))}, []int{2, 1})
		f.ok(f.MarkPublished(f.ctx, unpublished()))
		for _, tt := range []struct {
			name   string
			change func()
			want   int
		}{
			{"a count", func() { i.Written++ }, 0},
			{"the end", func() { i.End = noon.Local() }, 1},
			{"the repair's start", func() { i.RepairStartedAt = time.Now() }, 1},
		} {
			tt.change()
			f.ok(f.SaveIncident(f.ctx, lease, i))
			f.equal(tt.name, len(unpublished()), tt.want)
			f.ok(f.MarkPublished(f.ctx, unpublished()))
		}

		i.End = noon.Add(time.Hour)
		f.ok(f.SaveIncident(f.ctx, lease, i))
		publishing := unpublished()
		i.RepairCompletedAt = time.Now()
		f.ok(f.SaveIncident(f.ctx, lease, i))
		f.ok(f.MarkPublished(f.ctx, publishing))
		f.equal("a change while it was being published", len(unpublished()), 1)
	})
}

func TestOnlyClosedIncidentsExpire(t *testing.T) {
	onBoth(t, func(f fixture) {
		task := f.create("a")
		f.addIncident(task, api.Incident{Start: noon})
		f.addIncident(task, api.Incident{Start: noon, RepairCompletedAt: noon})
		deadline := series.TimeOf(noon).Add(incidentRetention)
		f.ok(f.Expire(f.ctx, deadline, api.Retention{}))
		f.equal("at the end of the retention", f.rows("incidents"), 2)
		f.ok(f.Expire(f.ctx, deadline+1, api.Retention{}))
		f.equal("after it", []int{f.rows("incidents"), len(must(f.OpenIncidents(f.ctx, task)))}, []int{1, 1})

		f.ok(f.patterns.Delete(f.ctx, "a"))
		f.ok(f.Expire(f.ctx, series.Now().Add(defaultRetention+time.Hour), api.Retention{}))
		f.equal("with their task", f.rows("incidents"), 0)
	})
}
