package values

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// A page at a time, stepping over a year of this density would hold the task's lock for hours.
func TestARangeThatIsBeingWrittenIsPutOffWhole(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed())
		r, err := w.task().newRun(w.t.Context(), Shift{})
		if err != nil {
			t.Fatal(err)
		}
		r.admitStreams()
		s, year := r.streams[0], series.Range{From: epoch.Add(-365 * 24 * time.Hour), To: epoch}
		s.enlisted, s.Density, s.busy = true, 1, []series.Range{year}
		r.owe(s, doubtedLane, series.Range{From: year.From, To: epoch.Add(time.Hour)})

		g := r.claim(doubtedLane, w.capacity)
		w.expect("put off", s.lanes[doubtedLane].deferred, series.Ranges{year})
		w.expect("the start of what is read meanwhile", g.window.From, year.To)
	})
}

func TestOneSlotDoesNotMakeATagLookDense(t *testing.T) {
	var d reader
	slot := series.Range{From: epoch, To: epoch + 1}
	d.observe(&connector.Page{Events: series.ColumnOf(series.Value{Time: epoch}), Through: slot.To}, slot)
	if perSecond := d.density * float64(time.Second); perSecond != 1 {
		t.Errorf("density = %v a second, want 1", perSecond)
	}
}
