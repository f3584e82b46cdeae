package views

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// outlet is a view's table or topic.
type outlet interface {
	// write returns once the sheets are durable. Repeating it is harmless.
	write(ctx context.Context, sheets []*sheet) error
	// show is connector.Table's Publish.
	show(ctx context.Context, now bool) (waiting bool, err error)
	// reader is nil for a topic.
	reader() connector.TableReader
	close() error
}

func (v *View) tableSpec() connector.TableSpec {
	return connector.TableSpec{
		Name: *v.Spec.Table, Meaning: meaningOf(v.Spec), Fields: v.Layout.Fields, PublishEvery: api.Span(v.Spec.PublishInterval, 0),
		Format: connector.Format(api.Or(v.Spec.Format, "")), Partition: connector.Partition(api.Or(v.Spec.Partition, "")),
	}
}

// meaningOf is stored with a table, so that a view that is made anew cannot replace the rows of another kind.
func meaningOf(v api.View) string {
	if v.Interval == nil {
		return v.Form
	}
	return fmt.Sprintf("%s, every %v in %s", v.Form, api.Span(v.Interval, 0), api.Or(v.TimeZone, "UTC"))
}

// CheckOutlet refuses an endpoint that cannot take a view as it is set. It makes no request.
func CheckOutlet(v api.View, e api.Endpoint, o connector.Outlet) error {
	var p api.Problems
	_, tabular := o.(connector.Tables)
	switch {
	case o == nil:
		p.Add(api.Path{"destination"}, "%q is a %s endpoint, which takes no views; name a stage, files or kafka endpoint, or use a pattern and a task", e.Name, e.Type())
	case tabular && v.Table == nil:
		p.Add(api.Path{"topic"}, "%q is a %s endpoint, which has no topics; set table instead", e.Name, e.Type())
	case !tabular && v.Topic == nil:
		p.Add(api.Path{"table"}, "%q is a %s endpoint, which has no tables; set topic instead", e.Name, e.Type())
	case e.Type() != "files" && (v.Format != nil || v.Partition != nil || v.PublishInterval != nil):
		p.Add(api.Path{"destination"}, "%q is a %s endpoint, and format, partition and publish_interval are for files; remove them", e.Name, e.Type())
	case tabular:
		if err := connector.CheckTableName(*v.Table); err != nil {
			p.Add(api.Path{"table"}, "%v", err)
		}
	}
	return p.Err()
}

// openOutlet also reports whether the outlet is a table that was there already.
func (v *View) openOutlet(ctx context.Context) (o outlet, existed bool, err error) {
	if err := v.Outlet.Connect(ctx); err != nil {
		return nil, false, err
	}
	if tables, is := v.Outlet.(connector.Tables); is {
		columns, err := tables.Columns(ctx, v.tableSpec())
		if err != nil {
			return nil, false, err
		}
		opened, err := tables.Open(ctx, v.tableSpec())
		return table{opened}, len(columns) > 0, err
	}
	t := topic{v.Outlet.(connector.Publisher), *v.Spec.Topic, v.Spec.Name, v.ID}
	return t, false, t.CheckTopic(ctx, t.name)
}

// lastShow bounds what showLast adds to a stop.
const lastShow = 5 * time.Second

// showLast shows what waits when a run is stopped, since a view that is paused or destroyed has no next run to do it.
func showLast(ctx context.Context, o outlet) {
	if ctx.Err() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastShow)
	defer cancel()
	_, _ = o.show(ctx, true) // what still waits is durable, and the next run shows it
}

func destinationFailed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write to the destination: %w", err)
}

type table struct{ connector.Table }

func (t table) write(ctx context.Context, sheets []*sheet) error {
	changes := make([]connector.RowChange, len(sheets))
	for i, s := range sheets {
		changes[i] = connector.RowChange{Match: s.match.ID, Rows: s.rows, Replace: s.replaces}
	}
	return t.Write(ctx, changes)
}

func (t table) show(ctx context.Context, now bool) (bool, error) { return t.Publish(ctx, now) }

func (t table) reader() connector.TableReader { return t.Table }

func (t table) close() error { return t.Close() }
