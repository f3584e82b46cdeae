package pi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const systemSet = "SYSTEM"

// Destination implements connector.Destination. Its ids are series.TagIDs.
type Destination struct {
	// source reads the same archive, through the same client.
	source   *Source
	register connector.Register
	buffered bool
	// bufferWait is how long a write that was only accepted may take to show.
	bufferWait time.Duration

	server    atomic.Pointer[serverFacts]
	bodyBytes atomic.Int64
	lessons   lessons
	snapshots snapshots
	turns     turns
}

var _ interface {
	connector.Destination
	connector.Vetter
	connector.Stepwise
} = (*Destination)(nil)

// NewDestination returns a destination for the archive that source reads. It makes no request.
func NewDestination(source *Source, settings api.PI, register connector.Register) *Destination {
	d := &Destination{source: source, register: register, buffered: api.Or(settings.BufferedWrites, false), bufferWait: 10 * time.Second, lessons: newLessons()}
	d.bodyBytes.Store(largestBody)
	return d
}

// Scope implements connector.Destination. It leaves the address out, as several web servers can
// front one archive. Two archives of one name share it harmlessly, since ids hold the archive's GUID.
func (d *Destination) Scope() string { return "pi " + series.Fold(d.source.archive) }

// Writers implements connector.Sink.
func (d *Destination) Writers() int { return d.source.http.Limiter().Concurrency() }

// Overdue implements connector.Stepwise. No call tells what a server still has queued, so it allows twice our own patience.
func (d *Destination) Overdue() time.Duration {
	return 2*d.source.http.Limiter().Load().Timeout + d.bufferWait
}

// serverFacts is what Connect found.
type serverFacts struct {
	archive series.Archive
	// ahead is the archive's clock minus ours.
	ahead time.Duration
	// systemStates is the SYSTEM set by folded name. Sites add to it, so codes differ between archives.
	systemStates map[string]series.DigitalState
}

// Connect implements connector.Destination.
func (d *Destination) Connect(ctx context.Context) error {
	archive, err := d.source.Connect(ctx)
	if err != nil {
		return err
	}
	facts := &serverFacts{archive: archive, ahead: archive.Now.Sub(series.Now()), systemStates: map[string]series.DigitalState{}}
	var system struct{ ProductVersion string }
	// A site may keep the version to its administrators. The first write of an attribute then tells as much.
	if err := d.source.get(ctx, "system", &system); err != nil && transport.StatusOf(err) != http.StatusForbidden {
		return fmt.Errorf("read the server's version: %w", err)
	}
	d.lessons.noteRelease(system.ProductVersion)
	sets, err := d.source.DigitalSets(ctx, archive, []string{systemSet})
	if err != nil {
		return err
	}
	for _, state := range sets[systemSet] {
		facts.systemStates[series.Fold(state.Name)] = state
	}
	d.server.Store(facts)
	return nil
}

// connected connects, unless that has been done.
func (d *Destination) connected(ctx context.Context) (*serverFacts, error) {
	if d.server.Load() == nil {
		if err := d.Connect(ctx); err != nil {
			return nil, err
		}
	}
	return d.server.Load(), ctx.Err()
}

// pointsByID returns the points that exist. An id from another archive names none.
func (d *Destination) pointsByID(ctx context.Context, ids []string) (map[string]series.Tag, error) {
	facts, err := d.connected(ctx)
	if err != nil {
		return nil, err
	}
	var ours []series.TagID
	for _, id := range ids {
		if series.TagID(id).In(facts.archive) {
			ours = append(ours, series.TagID(id))
		}
	}
	tags, err := d.source.ByID(ctx, facts.archive, ours)
	if err != nil {
		return nil, fmt.Errorf("look up points: %w", err)
	}
	found := make(map[string]series.Tag, len(tags))
	for _, tag := range tags {
		found[string(tag.ID)] = tag
	}
	return found, nil
}

// pointsByName returns the points that exist, under the names as they were given.
func (d *Destination) pointsByName(ctx context.Context, names []string) (map[string]series.Tag, error) {
	facts, err := d.connected(ctx)
	if err != nil {
		return nil, err
	}
	tags, err := d.source.ByName(ctx, facts.archive, names)
	if err != nil {
		return nil, fmt.Errorf("look up points: %w", err)
	}
	spellings := make(map[string][]series.Tag, len(tags))
	for _, tag := range tags {
		spellings[series.Fold(tag.Name)] = append(spellings[series.Fold(tag.Name)], tag)
	}
	found := make(map[string]series.Tag, len(tags))
	for _, name := range names {
		for i, tag := range spellings[series.Fold(name)] {
			if i == 0 || tag.Name == name {
				found[name] = tag
			}
		}
	}
	return found, nil
}

func isBase(class string) bool { return strings.EqualFold(class, "base") }
