package store

import (
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Progress says that the destination has every event from Floor, or Takeover, up to
// Cursor, but for those in Owed and Skipped. Its event times are the starts of slots.
type Progress struct {
	// HistoryStart is the setting that gave Floor. It is empty until the stream has joined.
	HistoryStart string      `json:"start,omitzero"`
	Floor        series.Time `json:"floor,omitzero"`
	// Takeover is where copying began if the history before it was trusted, and else zero.
	Takeover series.Time `json:"takeover,omitzero"`
	// TakeoverEnd is where the values ended that the destination had then.
	TakeoverEnd series.Time `json:"takeover_end,omitzero"`
	// Joined is where Cursor began. What is owed before it is history, and after it backlog.
	Joined series.Time `json:"joined,omitzero"`
	// Cursor is where the next live read starts: the last confirmed event.
	Cursor Slot `json:"cursor,omitzero"`
	// Provisional is the source's newest event, if that may have been written. Compression may yet discard it.
	Provisional Slot `json:"provisional,omitzero"`
	// Abandoned holds provisional slots that no live read answers for, as the cursor leapt over them or a write
	// to them may land late. They are still to be withdrawn if the source discards them.
	Abandoned series.Ranges `json:"abandoned,omitempty"`

	// Owed is still to be copied, and Doubted to be compared and repaired. Skipped was left out by max_catch_up.
	Owed    series.Ranges `json:"owed,omitempty"`
	Doubted series.Ranges `json:"doubted,omitempty"`
	Skipped series.Ranges `json:"skipped,omitempty"`
	// Exposed was written while an earlier run's write could still land, and is to be compared once none can.
	Exposed series.Ranges `json:"exposed,omitempty"`
	// Digging is the start of a doubted range whose loss may reach further back, or zero.
	Digging series.Time `json:"digging,omitzero"`
	// Witness is a slot that was written, and that a destination restored from a backup would lack.
	Witness series.Time `json:"witness,omitzero"`
	// NoDeletesBefore guards what another tool wrote, and the snapshots that the source's archive never had.
	NoDeletesBefore series.Time `json:"no_deletes_before,omitzero"`
	// Snapshots says that the stream was copying snapshots when it last ran.
	Snapshots bool `json:"snapshots,omitzero"`
	// OffSince is when the tag was switched off, or zero.
	OffSince series.Time `json:"off_since,omitzero"`

	// LearnedAt is when, by our clock, the source last told the two flags below.
	LearnedAt    series.Time `json:"learned_at,omitzero"`
	Uncompressed bool        `json:"uncompressed,omitzero"`
	Future       bool        `json:"future,omitzero"`
	// Lateness is the greatest age at which an event was seen to be inserted or edited.
	Lateness time.Duration `json:"lateness,omitzero"`
	// Density is the events per nanosecond last seen in history, or zero.
	Density float32 `json:"density,omitzero"`
	// Newest is the time of the source's newest event, as last seen.
	Newest series.Time `json:"newest,omitzero"`
	// Forecast is the time of a future point's last event, if that was ahead when last seen.
	Forecast series.Time `json:"forecast,omitzero"`

	Copied   int64   `json:"copied,omitzero"`
	Repaired int64   `json:"repaired,omitzero"`
	Deleted  int64   `json:"deleted,omitzero"`
	Extras   []Tally `json:"extras,omitempty"`
	Error    string  `json:"error,omitzero"`
}

// Slot is a time, with the digest of its events once they are known to be delivered.
type Slot struct {
	At     series.Time `json:"at"`
	Digest int64       `json:"digest,omitzero"`
}

// NoSlot is the Provisional of a stream that has none.
var NoSlot = Slot{At: series.MinTime}

// Tally counts the values in a range that only the destination has.
type Tally struct {
	series.Range
	Values int64 `json:"values"`
}

// Loss counts the events of one stream that the destination could not hold, for one reason.
type Loss struct {
	Reason      string
	Events      int64
	First, Last series.Time
	Sample      string
}

func (p *Progress) state() string {
	switch {
	case p.OffSince != 0:
		return api.TagOff
	case p.Error != "":
		return api.TagStopped
	case p.HistoryStart == "":
		return api.TagWaiting
	case len(p.Owed) > 0:
		return api.TagBackfilling
	case len(p.Doubted) > 0:
		return api.TagRepairing
	default:
		return api.TagCurrent
	}
}

func (p *Progress) copiedTo() series.Time {
	if p.Provisional.Digest != 0 {
		return p.Provisional.At
	}
	return p.Cursor.At
}

// lag is cut to milliseconds, as an event lies a little after the start of its slot.
func (p *Progress) lag() time.Duration {
	if p.HistoryStart == "" {
		return 0
	}
	return max(0, p.Newest.Sub(p.copiedTo())-time.Millisecond).Round(time.Millisecond)
}

func (p *Progress) extra() (total int64) {
	for _, tally := range p.Extras {
		total += tally.Values
	}
	return total
}
