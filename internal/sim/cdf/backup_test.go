package cdf_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
)

func TestRestoreBringsBackTheBackupAndNothingLater(t *testing.T) {
	c := newSeeded(t)
	c.run(insert("a", one), insert("a", goodPoint), createEvents(named("e")), createPipeline, report(`"status":"seen"`))
	id := c.page(byID("s")).Items[0].ID
	backup := c.server.Backup()
	asBackedUp := []step{
		list("{}").gives(named("a", "s")), byID("s").gives(fmt.Sprintf(`{"id":%d}`, id)), byID("later").refused(),
		read("a", "").givesPoints(one + "," + goodPoint), listEvents("").gives(`{"externalId":"e","type":null}`), listRuns("").gives(`{"status":"seen"}`),
	}
	laterIDs := map[int64]bool{}
	for range 2 {
		c.run(
			insert("a", `{"timestamp":2000,"value":2}`), insert("a", `{"timestamp":1,"value":9}`), erase("a", `"inclusiveBegin":1000`),
			on("/delete", "s", ""), updateEvent("e", `"type":{"set":"x"}`), createEvents(named("f")), report(`"status":"failure"`),
		)
		laterIDs[c.page(create(named("later"))).Items[0].ID] = true
		c.send(http.MethodPost, "/api/v1/projects/other/timeseries", create(named("elsewhere")).body)
		c.server.Restore(backup)
		c.run(asBackedUp...)
	}
	if stats := c.server.Stats(); stats.Series != 2 || stats.DatapointsStored != 2 || len(laterIDs) != 2 {
		t.Errorf("Stats = %+v and later ids = %v, want 2 series, 2 datapoints and 2 ids", stats, laterIDs)
	}
	fresh := newClient(t, cdf.Config{})
	fresh.server.Restore(backup)
	fresh.run(asBackedUp...)
}

func TestOnInsertSeesWhatWasStored(t *testing.T) {
	var c *client
	var got []string
	c = newClient(t, cdf.Config{OnInsert: func(externalID string, timestampsMs []int64) {
		got = append(got, fmt.Sprint(externalID, timestampsMs, c.server.Stats().DatapointsStored))
	}})
	id := c.page(create(named("a", "b"))).Items[1].ID
	c.run(
		insert("x", one).refused(), insert("a", `{"timestamp":1,"value":"text"}`).refused(),
		call("/data", fmt.Sprintf(`{"externalId":"a","datapoints":[%s,%s,%[2]s]},{"id":%[3]d,"datapoints":[%[1]s]}`, goodPoint, one, id)),
	)
	if diff := cmp.Diff([]string{"a[1 1000] 3", "b[1000] 3"}, got); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
}

func TestLatencyDelaysEachRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		newClient(t, cdf.Config{Latency: time.Second}).run(list("{}"), byID("x").refused())
		if took := time.Since(start); took != 2*time.Second {
			t.Errorf("two requests took %v, want 2s", took)
		}
	})
}
