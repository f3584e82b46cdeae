package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// scrapeTimeout is within Prometheus's default, so that a store that hangs shows as down.
const scrapeTimeout = 8 * time.Second

func metrics(routes huma.API, c *control.Control) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{c})
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelError)})
	huma.Register(routes, operation("get-metrics", http.MethodGet, api.RouteMetrics, api.RoleRead), func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(reply huma.Context) {
			r, w := humago.Unwrap(reply)
			handler.ServeHTTP(w, r)
		}}, nil
	})
}

// collector reads everything at each scrape, so that a destroyed resource leaves no series behind.
type collector struct{ control *control.Control }

// Describe sends nothing, which the registry takes to mean that the metrics vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	status, err := c.control.Glance(ctx)
	all := samples{out: out}
	all.with("version", api.Version).gauge("build_info", "Always 1.", 1)
	if all.gauge("store_up", "Whether the store answered this scrape.", truth(err == nil)); err != nil {
		return
	}
	all.cluster(status.Cluster)
	for _, e := range status.Endpoints {
		s, traffic := all.with("endpoint", e.Name), c.control.Traffic(e.Name)
		for result, n := range map[string]int64{"answered": traffic.Answered, "throttled": traffic.Throttled, "failed": traffic.Failed} {
			s.with("result", result).counter("endpoint_requests_total", "Attempts, with a batch counted as its parts. Throttled is 429 or 503.", float64(n))
		}
		s.counter("endpoint_wait_seconds_total", "Time that requests queued for the endpoint's limits.", traffic.Waited.Seconds())
		s.counter("endpoint_request_seconds_total", "Time that requests were under way.", traffic.Took.Seconds())
	}
	for _, p := range status.Patterns {
		all.with("pattern", p.Name).governed("pattern", "tags", p)
	}
	for _, s := range status.AssetSyncs {
		all.with("asset_sync", s.Name).governed("asset_sync", "objects", s)
	}
	for _, t := range status.Tasks {
		all.with("task", t.Name).task(t, c.control.Moved(t.Name))
	}
	for _, v := range status.Views {
		all.with("view", v.Name).view(v)
	}
}

// governed sends the metrics of a pattern or an asset sync.
func (s samples) governed(kind, things string, p api.PatternState) {
	for state, n := range map[string]int{"found": p.Counts.Found, "missing": p.Counts.Missing, "out_of_sync": p.Counts.OutOfSync, "conflict": p.Counts.Conflicts} {
		s.with("state", state).gauge(kind+"_"+things, "How the "+things+" stood after the last run.", float64(n))
	}
	s.gauge(kind+"_troubled", "Whether the last scheduled run failed or left "+things+" out.", truth(p.Error != ""))
	s.timestamp(kind+"_last_run_timestamp_seconds", "When the last run ended.", p.LastRunAt)
}

var taskStates = []string{api.TaskPaused, api.TaskFailing, api.TaskStarting, api.TaskBackfilling, api.TaskFollowing, api.TaskFinished}

func (s samples) task(t api.TaskState, moved api.Moved) {
	for _, state := range taskStates {
		s.with("state", state).gauge("task_state", "1 for the state that the task is in.", truth(t.State == state))
	}
	for state, n := range t.States {
		s.with("state", state).gauge("task_tags", "The tags in each state.", float64(n))
	}
	for action, n := range map[string]int64{"copied": moved.Copied, "repaired": moved.Repaired, "deleted": moved.Deleted, "rejected": moved.Rejected} {
		s.with("action", action).counter("task_values_total", "Values recorded since the runtime started.", float64(n))
	}
	s.gauge("task_lag_seconds", "The most that any tag was behind its source's newest value when last polled.", t.LagSeconds)
	s.gauge("task_backfill_ratio", "The share of history that has been copied, as a mean of the tags.", t.BackfillPercent/100)
	s.gauge("task_owed_seconds", "The lengths of history still to copy, added up over the tags.", t.OwedSeconds)
	s.gauge("task_oldest_late_value_seconds", "The greatest age, up to a day, at which a value was seen to be inserted or edited.", t.OldestLateSeconds)
	s.gauge("task_rejected_values", "Values on record that the destination could not hold as they were.", float64(t.Rejected))
	s.gauge("task_extra_values", "Values that only the destination has.", float64(t.Extra))
	s.gauge("task_open_incidents", "Incidents that are not repaired yet.", float64(t.OpenIncidents))
	s.timestamp("task_last_poll_timestamp_seconds", "When all tags were last polled.", t.PolledAt)
	s.timestamp("task_last_verified_timestamp_seconds", "When rolling verification last completed a pass.", t.Verification.CompletedAt)
}

// samples sends metrics that share some labels.
type samples struct {
	out           chan<- prometheus.Metric
	names, values []string
}

func (s samples) with(name, value string) samples {
	return samples{s.out, append([]string{name}, s.names...), append([]string{value}, s.values...)}
}

func (s samples) send(kind prometheus.ValueType, name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("tagsync_"+name, help, s.names, nil), kind, value, s.values...)
}

func (s samples) gauge(name, help string, value float64) {
	s.send(prometheus.GaugeValue, name, help, value)
}

func (s samples) counter(name, help string, value float64) {
	s.send(prometheus.CounterValue, name, help, value)
}

// timestamp leaves out a time that has not come, which would read as 1970.
func (s samples) timestamp(name, help string, t time.Time) {
	if !t.IsZero() {
		s.gauge(name, help, float64(t.UnixMilli())/1000)
	}
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func (s samples) cluster(c *api.Cluster) {
	if c == nil {
		return
	}
	s.gauge("temporal_up", "Whether this node reaches Temporal.", truth(c.Error == ""))
	s.gauge("work_waiting", "The shards, views and schedules that no node can take.", float64(len(c.Waiting)))
	for _, n := range c.Nodes {
		node := s.with("node", n.Name)
		node.gauge("node_up", "Whether the node takes work.", truth(n.State == api.NodeUp))
		for _, w := range n.Work {
			node.with("kind", string(w.Kind)).with("name", w.Name).with("shard", strconv.Itoa(w.Shard)).gauge("node_work", "1 for each shard, view or schedule that the node runs.", 1)
		}
	}
}

func (s samples) view(v api.ViewState) {
	for _, state := range taskStates {
		s.with("state", state).gauge("view_state", "1 for the state that the view is in.", truth(v.State == state))
	}
	for state, n := range v.Inputs.States {
		s.with("state", state).gauge("view_tags", "The tags that it reads, in each state.", float64(n))
	}
	for action, n := range map[string]int64{"published": v.Rows, "corrected": v.Corrections} {
		s.with("action", action).counter("view_rows_total", "Rows that the destination has taken.", float64(n))
	}
	s.gauge("view_matches", "The tags, attributes or elements that it selects.", float64(v.Matches))
	s.gauge("view_matches_behind", "The matches with rows still to publish or correct.", float64(v.Behind))
	s.gauge("view_open_incidents", "Incidents that are not repaired yet.", float64(v.Inputs.OpenIncidents))
	s.timestamp("view_last_poll_timestamp_seconds", "When all tags were last polled.", v.Inputs.PolledAt)
	s.timestamp("view_last_match_timestamp_seconds", "When the matches were last looked for.", v.MatchedAt)
}
