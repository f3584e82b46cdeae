package connector

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Destination holds replicated tags. Nothing here can delete one.
// Every implementation passes connectortest.Run.
type Destination interface {
	// Connect checks the login. Its errors are SettingErrors where a setting may be at fault.
	Connect(ctx context.Context) error
	// Scope names the space in which the destination's ids are unique, whichever endpoint leads there.
	Scope() string
	Definitions
	Sink
	Reader
}

// Reader reads values back, in the form that Fit gives. Both reads take any number of tags, each
// at most once, append the events to buffer, and return one page for each tag, in order.
// An error concerns the whole endpoint; one that concerns a single tag is in its page.
type Reader interface {
	// Read returns the oldest events in each query's window. A page may be cut
	// before its limit, but holds at least one whole slot if the window has any.
	Read(ctx context.Context, queries []Query, buffer *series.Column) ([]Page, error)
	// Latest returns each tag's last count events before a time, in time order and without the Native ones. It leaves Through unset.
	Latest(ctx context.Context, targets []Target, before series.Time, count int, buffer *series.Column) ([]Page, error)
}

// Query asks for at most Limit events of one tag. Its window holds whole slots of the Grid.
type Query struct {
	Target Target
	Window series.Range
	Limit  int
	// Named asks for the names of digital states where Fit keeps only their codes. Such events are for showing, not comparing.
	Named bool
}

// Definitions finds, creates and edits destination tags. A returned error
// concerns the whole endpoint, and any part of the work may have been done.
type Definitions interface {
	// ByID returns the tags that exist, by id. Here and in Match, they have at least the
	// properties that are asked for, and their marks if plan.MarkProperty is among those.
	ByID(ctx context.Context, ids, properties []string) (map[string]plan.Existing, error)
	// Match returns the tags that have each value in the key or a searchable property.
	Match(ctx context.Context, property string, values, properties []string) (map[string][]plan.Existing, error)
	// Create makes tags that are marked with their SourceID. Repeating it makes none twice.
	Create(ctx context.Context, objects []plan.Object) ([]Outcome, error)
	// Update writes each change's Edits, and its mark if SetMark. It touches nothing else.
	// An edit of the key's property renames the tag in place, where the rules allow that.
	Update(ctx context.Context, changes []plan.Change) ([]Outcome, error)
}

// Vetter is a destination with rules that depend on what it holds. It writes nothing.
type Vetter interface {
	// Vet returns a verdict for each subject, in order. A plan calls it for each few thousand tags.
	// It may rewrite an object's properties to what the destination will hold, so a plan compares them afterwards.
	Vet(ctx context.Context, subjects []Subject) ([]Verdict, error)
}

// Subject is a tag that a plan would create, or else pair or has paired with Existing.
type Subject struct {
	Object   *plan.Object
	Existing *plan.Existing
	// Paired says that the pair is established.
	Paired bool
}

// Verdict is a Vetter's word on a subject. Each text names the cause and the next step.
type Verdict struct {
	// Fault makes the tag a conflict. Warning is only shown.
	Fault, Warning string
	// Unwritable names properties that this tag cannot be given. A plan does not compare them.
	Unwritable []string
}

// Register durably remembers which events tagsync wrote, among those that a destination also adds by itself.
type Register interface {
	NoteWritten(ctx context.Context, events []series.Stamp) error
	Written(ctx context.Context, events []series.Stamp) (map[series.Stamp]bool, error)
}

// Stepwise is a Sink whose write is a read, then removals, then inserts. A slot that it corrects
// can be empty for a while, and a write that lands after its repeat has read doubles the values.
type Stepwise interface {
	// Overdue is how long a write that was given up may still take to land.
	Overdue() time.Duration
}

// Outcome is the result for one item of a call, in the order given.
type Outcome struct {
	// ID is set by Create.
	ID  string
	Err error
}

// Errors that an Outcome can wrap.
var (
	ErrExists = errors.New("a destination tag with its key already exists")
	ErrGone   = errors.New("the destination tag no longer exists")
	// ErrRefit means that a write showed a limit which Fit now applies. The source's events are to be fitted and written again.
	ErrRefit = errors.New("the destination cannot hold some of the values, which the next attempt counts as lost")
)

// Sink takes values.
type Sink interface {
	// Grid is the time resolution. A write always holds all the events of each slot that it touches.
	Grid() series.Grid
	// Writers is how many writes can be under way.
	Writers() int
	// Fit rewrites events in place to what the destination will hold, and reports each loss.
	Fit(target Target, events series.Column, lose func(Loss)) series.Column
	// Write returns once the fitted events are durable, but for the items whose
	// Outcome has an error. After any error part may have landed, so repeating it must be harmless.
	Write(ctx context.Context, items []Item) ([]Outcome, error)
	// Withdraw removes the slots that hold the items' events. Repeating it is harmless.
	// It may take seconds to act, and then also remove what was written to those slots meanwhile.
	Withdraw(ctx context.Context, items []Item) ([]Outcome, error)
}

// Target names a destination tag for its values.
type Target struct {
	ID, Type   string
	SourceType series.Type
}

// Item is one tag's events. A call holds each tag at most once.
type Item struct {
	Target Target
	Events series.Column
}

// Loss is a source event that the destination cannot hold as it is.
type Loss struct {
	Event series.Value
	// Reason is one of a few fixed texts, so that losses can be counted by it.
	Reason string
}
