package connector

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Outlet is an endpoint that views publish to. Each is also Tables or a Publisher.
type Outlet interface {
	// Connect checks the login and writes nothing. Its errors are SettingErrors where a setting may be at fault.
	Connect(ctx context.Context) error
	// Scope names the space in which the names of tables or topics are unique, whichever endpoint leads there.
	Scope() string
}

// Tables holds tables of rows. Nothing here can drop a table or a column.
// Every implementation passes tabletest.Run.
type Tables interface {
	Outlet
	// Columns returns the columns that a table has beside the key, and none if it does not exist. It writes
	// nothing, so a plan calls it. It fails where Open would: on a spec that is not valid, on a table that
	// tagsync did not make, on another type for a published column, and on another meaning, format or partition.
	Columns(ctx context.Context, spec TableSpec) ([]Field, error)
	// Open creates the table, or adds the columns that it lacks. Published columns that spec leaves out stay
	// as they are. From then on, a Table that was opened before, by any process, changes nothing: it may have
	// been frozen, and hold old rows. The caller closes it, and opens it anew after any error, which also
	// makes again a table that someone has dropped.
	Open(ctx context.Context, spec TableSpec) (Table, error)
	// OpenToRead opens a table that exists, beside its writer. It writes nothing, and may miss what is written after it.
	OpenToRead(ctx context.Context, spec TableSpec) (TableReader, error)
}

// TableReader is the part of a Table that changes nothing.
type TableReader interface {
	Read(ctx context.Context, queries []RowQuery) ([]RowPage, error)
	Close() error
}

// ErrSuperseded is how a Table fails once its table has been opened again.
var ErrSuperseded = errors.New("another writer has taken the table over; if that keeps happening, two runtimes publish to it, so give one of them another table")

// TableSpec describes a table. Beside Fields, every table has the columns match_id, time, time_ns and seq.
// A row's key is its match, its time to the nanosecond, and its place among the match's rows at that time.
type TableSpec struct {
	// Name is a table's, or the folder's that holds its files. See CheckTableName.
	Name string
	// Meaning says what a row is, in words that never change. A table keeps the one that it was made with.
	Meaning string
	// Fields have names that ColumnName returned, and that differ in more than case.
	Fields []Field
	// Format, Partition and PublishEvery concern files only. Their zero values mean Parquet, ByDay and a minute.
	Format       Format
	Partition    Partition
	PublishEvery time.Duration
}

// Format is the kind of a table's files.
type Format string

// The formats.
const (
	Parquet   Format = "parquet"
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// Partition is the span of UTC time that one file holds.
type Partition string

// The partitions.
const (
	ByHour  Partition = "hour"
	ByDay   Partition = "day"
	ByMonth Partition = "month"
)

// Table is an open table. Its methods may be called at the same time, but not two writes for one match.
type Table interface {
	// Write returns once the changes are durable, and Read shows them. A call holds each match at most once,
	// and should hold many matches or rows: up to about 100,000 rows. After an error any of the changes may
	// have landed, and repeating them is harmless. It keeps no reference to the changes.
	Write(ctx context.Context, changes []RowChange) error
	// Read returns one page for each query, in order, with the cells of the spec's Fields as FitCell gives them.
	Read(ctx context.Context, queries []RowQuery) ([]RowPage, error)
	// Publish shows other programs what was written. A database has done so already. Files are rewritten only
	// once PublishEvery has passed, and so seldom that rewriting takes a small share of the time, unless now
	// is set. Call it every few seconds, also while idle, and with now when a backfill, repair or run ends.
	// It reports whether anything is still waiting. What waits survives a restart.
	Publish(ctx context.Context, now bool) (waiting bool, err error)
	// Close frees what is held on this machine. It publishes nothing.
	Close() error
}

// RowChange is one match's part of a write. Its rows take the place of all the match's rows at their times.
// Where a key stays, so do its cells in the columns that the spec leaves out.
type RowChange struct {
	// Match is any text that is not empty, is valid UTF-8 without NUL, and has at most 1,000 bytes.
	Match string
	Rows  Rows
	// Replace, unless it is empty, also removes the match's other rows in this range. Rows may lie outside it.
	Replace series.Range
}

// RowQuery asks for one match's oldest rows in a window, or with Newest for its newest.
type RowQuery struct {
	Match  string
	Window series.Range
	// Limit is at least 1. A page goes beyond it only to hold all the rows of its last time.
	Limit  int
	Newest bool
}

// RowPage holds rows in time order, also for Newest.
type RowPage struct {
	Rows Rows
	// Covered is the part of the window whose rows are all here. It is the whole window if there are fewer than Limit.
	Covered series.Range
}

// Publisher sends messages, which cannot be read back or taken back.
type Publisher interface {
	Outlet
	// CheckTopic fails if the topic does not exist or is hidden from the login. It creates nothing, so a plan calls it.
	CheckTopic(ctx context.Context, topic string) error
	// Send returns once all in-sync replicas hold every message. Those with one key stay in order. After an
	// error any of them may have landed. It may be called at the same time, and keeps no reference to messages.
	Send(ctx context.Context, topic string, messages []Message) error
}

// Message is one record of a topic.
type Message struct {
	// Key is the match, and chooses the partition.
	Key string
	// ID is the same whenever the same message is sent again, and goes in the header "id".
	ID []byte
	// Value is a JSON document.
	Value []byte
}
