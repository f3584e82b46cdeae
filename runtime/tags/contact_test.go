package tags

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

type countingSource struct {
	connector.Source
	calls atomic.Int32
}

func (s *countingSource) Refresh(ctx context.Context) (series.Archive, error) {
	s.calls.Add(1)
	time.Sleep(time.Second)
	return series.Archive{Now: series.Now()}, ctx.Err()
}

type stubDestination struct {
	connector.Destination
	err error
}

func (d *stubDestination) Connect(context.Context) error { return d.err }

func TestContactsAreSharedWithinAPlanAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, destination, down := &countingSource{}, &stubDestination{}, errors.New("down")
		first := Run{Source: source, Destination: destination, Contacts: &Contacts{}, Round: "first"}
		second, alone, elsewhere := first, first, first
		second.Round, alone.Round, elsewhere.Destination = "second", "", &stubDestination{}
		connects := func(what string, r Run, wantCalls int32, wantErr error) {
			t.Helper()
			c, err := r.contact(t.Context())
			if err, calls := errors.Join(err, c.sourceErr, c.destinationErr), source.calls.Swap(0); calls != wantCalls || !errors.Is(err, wantErr) {
				t.Errorf("%s: %d calls and error %v, want %d and %v", what, calls, err, wantCalls, wantErr)
			}
		}

		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := first.contact(impatient); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a caller that gives up gets %v", err)
		}
		connects("one that joins a caller who gave up", first, 1, nil)
		connects("a later one", first, 0, nil)
		connects("another destination", elsewhere, 1, nil)
		connects("no plan", alone, 1, nil)
		connects("no plan again", alone, 1, nil)
		destination.err = down
		connects("the next plan, in an outage", second, 1, down)
		destination.err = nil
		connects("a failure is not kept", second, 1, nil)
		time.Sleep(contactLifetime + time.Second)
		connects("late in a long plan", second, 1, nil)
	})
}
