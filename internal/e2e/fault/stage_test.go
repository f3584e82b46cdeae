package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// tables is a stage in either database. It holds every event as it is.
type tables struct{ *plant.Stage }

func (t tables) read(point pi.Point) []record { return records(point, t.Events(point.Name)) }

func (tables) expect(point pi.Point, events []pi.Event) []record { return records(point, events) }

// file is a stage in SQLite, and the route to it. No network is involved, but the runtime's kills and its full disk hit it too.
type file struct {
	tables
	round *round
}

func newSQLite(r *round) destination { return file{tables{plant.NewStage(r.t, r.runtime.Home)}, r} }

func (f file) intercept(r *round) route {
	r.handOver.watch()
	return f
}

// hold takes the file's write lock, as another program can.
func (f file) hold() (held func() bool, release func()) {
	conn, err := f.DB.Conn(context.Background())
	if err == nil {
		_, err = conn.ExecContext(context.Background(), "BEGIN IMMEDIATE")
	}
	plant.Must(f.round.t, err)
	logged := f.round.process.log.length()
	held = func() bool {
		status, _ := f.round.runtime.Status(f.round.t.Context()) // a runtime that is down reports nothing
		return strings.Contains(f.round.process.log.since(logged)+fmt.Sprint(status.Tasks, status.Views), "database is locked")
	}
	return held, func() {
		_, err := conn.ExecContext(context.Background(), "ROLLBACK")
		plant.Must(f.round.t, errors.Join(err, conn.Close()))
	}
}

func (f file) faults() []fault {
	return []fault{{"destination: locked by another program", rare, alone(new(sync.Mutex), func(ctx context.Context, d dice) error {
		held, release := f.hold()
		defer release()
		err := until(ctx, held)
		pause(ctx, d.between(0, 2*time.Second))
		return err
	})}}
}
