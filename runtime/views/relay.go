package views

import (
	"context"
	"slices"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// news is what the value loop has recorded since it was last asked.
type news struct {
	standings map[int64]standing
	// covered is the source's time at this run's last complete poll, and listening says that all channels were open then.
	covered   series.Time
	listening bool
	// repairs are compared with the source, and wait to be published.
	repairs []store.Incident
}

// relay is the value loop's ledger. It passes on what has become durable.
type relay struct {
	values.Ledger
	feed store.Feed
	// polledAt is that of the run before this one.
	polledAt series.Time
	wake     wait.Signal

	mu   sync.Mutex
	news news
	// handed holds the ids of the repairs that are no longer the loop's.
	handed map[int64]bool
}

func (l *relay) tell(change func(*news)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.news)
	l.wake.Raise()
}

func (l *relay) take() news {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.news
	l.news.standings, l.news.repairs = map[int64]standing{}, nil
	return taken
}

func (l *relay) SaveProgress(ctx context.Context, lease store.Lease, checkpoints []store.Checkpoint) error {
	if err := l.Ledger.SaveProgress(ctx, lease, checkpoints); err != nil {
		return err
	}
	l.tell(func(n *news) {
		for i := range checkpoints {
			n.standings[checkpoints[i].StreamID] = standingOf(&checkpoints[i].Progress, l.feed)
		}
	})
	return nil
}

func (l *relay) SaveReport(ctx context.Context, lease store.Lease, report store.Report) error {
	err := l.Ledger.SaveReport(ctx, lease, report)
	if err == nil && report.PolledAt != l.polledAt {
		l.tell(func(n *news) {
			// A channel that opens again has missed values until the next poll.
			n.listening = report.State.Feed == values.ByChannels && (n.listening || report.State.Covered != n.covered)
			n.covered = report.State.Covered
		})
	}
	return err
}

// SaveIncident keeps an operator's repair open until its rows are published too.
func (l *relay) SaveIncident(ctx context.Context, lease store.Lease, incident *store.Incident) error {
	if incident.Type != api.Repair || incident.RepairCompletedAt.IsZero() {
		return l.Ledger.SaveIncident(ctx, lease, incident)
	}
	l.tell(func(n *news) { n.repairs, l.handed[incident.ID] = append(n.repairs, *incident), true })
	return nil
}

func (l *relay) OpenIncidents(ctx context.Context, id int64) ([]store.Incident, error) {
	open, err := l.Ledger.OpenIncidents(ctx, id)
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(open, func(i store.Incident) bool { return l.handed[i.ID] }), err
}
