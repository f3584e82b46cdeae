package cdf

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestAWriteOutlivesItsToken(t *testing.T) {
	cluster := simulate(t, sim.Config{})
	d := openOn(t, cluster)
	target := newSeries(t, d, "a")
	for range 3 {
		cluster.ExpireTokens()
		outcomes, err := d.Write(t.Context(), []connector.Item{oneValue(target)})
		must(t, err)
		must(t, outcomes[0].Err)
	}
	if stats := cluster.Stats(); stats.DatapointsWritten != 3 || stats.Unauthorized != 3 {
		t.Errorf("stats = %+v, want three writes after one refusal each", stats)
	}
}

func TestAReplyThatIsNotCDFsFailsTheCall(t *testing.T) {
	for name, answer := range map[string]http.Handler{
		"a page":                reply(200, "<html>Sign in</html>"),
		"no body":               reply(200, ""),
		"null":                  reply(200, "null"),
		"a gateway's JSON":      reply(200, `{"message":"OK"}`),
		"an error with a 200":   reply(200, `{"error":{"code":500,"message":"Internal"}}`),
		"items without ids":     reply(200, `{"items":[{},{}]}`),
		"a cut list":            reply(200, `{"items":[{"id":1},`),
		"a proxy's not found":   http.NotFoundHandler(),
		"a proxy's bad request": reply(400, "<html>Bad request</html>"),
	} {
		t.Run(name, func(t *testing.T) {
			d, ctx := openOn(t, diverting(simulate(t, sim.Config{}), "/projects/", answer)), t.Context()
			values := []connector.Item{oneValue(connector.Target{ID: "1"}), oneValue(connector.Target{ID: "2"})}
			errs := map[string]error{"Connect": d.Connect(ctx)}
			_, errs["Write"] = d.Write(ctx, values)
			_, errs["Withdraw"] = d.Withdraw(ctx, values)
			_, errs["Read"] = d.Read(ctx, []connector.Query{{Target: values[0].Target, Window: series.Range{To: afterLatest}}}, new(series.Column))
			_, errs["Latest"] = d.Latest(ctx, []connector.Target{values[0].Target}, afterLatest, 1, new(series.Column))
			_, errs["Unrepaired"] = d.Unrepaired(ctx, api.IncidentEvents{}, series.Range{To: afterLatest})
			errs["Publish"] = d.Publish(ctx, api.IncidentEvents{}, []api.Incident{{Reference: "a"}})
			errs["Report"] = d.Report(ctx, "pipeline", "")
			_, errs["ByID"] = d.ByID(ctx, []string{"1", "2"}, nil)
			_, errs["Match"] = d.Match(ctx, "externalId", []string{"a", "b"}, nil)
			_, errs["Create"] = d.Create(ctx, []plan.Object{{Key: "a"}, {Key: "b"}})
			_, errs["Update"] = d.Update(ctx, []plan.Change{{DestinationID: "1"}, {DestinationID: "2"}})
			for call, err := range errs {
				if err == nil {
					t.Errorf("%s succeeded", call)
				}
			}
		})
	}
}

func TestAShortSecretDoesNotSpoilARefusal(t *testing.T) {
	cluster := simulate(t, sim.Config{})
	cluster.SetClientSecret("e")
	settings := settingsFor(serve(t, cluster))
	settings.OAuth.ClientSecret = new("e")
	d := open(t, settings)
	newSeries(t, d, "e")
	outcomes, err := d.Create(t.Context(), []plan.Object{{Key: "e"}})
	if err != nil || !errors.Is(outcomes[0].Err, connector.ErrExists) {
		t.Errorf("Create = %v, %v, want ErrExists", outcomes, err)
	}
}

func TestOffendersNamedOneAtATimeCostLittle(t *testing.T) {
	const n = 128
	cluster := simulate(t, sim.Config{Quirks: []string{"missing-lists-one"}})
	var sent atomic.Int64
	d := openOn(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Add(r.ContentLength)
		cluster.ServeHTTP(w, r)
	}))
	d.refusesGzip.Store(true)
	gone := make([]connector.Item, n)
	for i := range gone {
		gone[i] = oneValue(connector.Target{ID: fmt.Sprint(i + 1)})
	}
	outcomes, err := d.Write(t.Context(), gone)
	must(t, err)
	for i, outcome := range outcomes {
		if !errors.Is(outcome.Err, connector.ErrGone) {
			t.Fatalf("item %d: %v, want ErrGone", i, outcome.Err)
		}
	}
	if times := int(sent.Load()) / len(appendInsertion(nil, gone)); times > n/8 {
		t.Errorf("the request was sent %d times over", times)
	}
}

func TestATypeClashFailsAlone(t *testing.T) {
	cluster := simulate(t, sim.Config{})
	d := openOn(t, cluster)
	clash := connector.Item{Target: newSeries(t, d, "a"), Events: series.ColumnOf(series.Value{Kind: series.Text, Text: "Open"})}
	clash.Target.Type = api.CDFString
	outcomes, err := d.Write(t.Context(), []connector.Item{clash, oneValue(newSeries(t, d, "b"))})
	if err != nil || outcomes[0].Err == nil || outcomes[1].Err != nil || cluster.Stats().DatapointsStored != 1 {
		t.Errorf("Write = %v, %v, want only the first item refused", outcomes, err)
	}
}

func TestAWriteKeepsToTenThousandSeries(t *testing.T) {
	all := make([]connector.Item, 10_001)
	for i := range all {
		all[i] = oneValue(connector.Target{ID: "1"})
	}
	total := 0
	_, err := sendItems(all, pointsPerRequest, func(part []connector.Item) error {
		if total += len(part); len(part) > 10_000 {
			t.Errorf("a request names %d series", len(part))
		}
		return nil
	})
	if err != nil || total != len(all) {
		t.Errorf("sent %d of %d items: %v", total, len(all), err)
	}
}
