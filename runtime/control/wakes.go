package control

import (
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// wakes saves a task's units on this node the wait until they next look at the store, which those on other nodes rely on.
type wakes struct{ byUnit sync.Map }

func (w *wakes) of(unit work.Unit) wait.Signal {
	signal, _ := w.byUnit.LoadOrStore(unit, wait.NewSignal())
	return signal.(wait.Signal)
}

func (w *wakes) raise(taskID int64) {
	for unit, signal := range w.byUnit.Range {
		if unit.(work.Unit).ID == taskID {
			signal.(wait.Signal).Raise()
		}
	}
}
