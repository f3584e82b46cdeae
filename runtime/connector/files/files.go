// Package files keeps the tables of views as Parquet, CSV or JSON Lines files, in a folder, in S3 or in Azure.
//
// Each partition of time is one file, which is only ever replaced whole. A write is stored as a pending
// object outside the table's folder, and Publish folds many of those into the files at once. Folding one in
// again changes nothing, so a kill at any point is mended by the next Publish.
package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// store is where a folder, S3 and Azure differ. Names are parted by "/".
type store interface {
	// String names the place in messages.
	fmt.Stringer
	scope() string
	connect(ctx context.Context) error
	// list returns the names of all objects under a folder, which ends in "/".
	list(ctx context.Context, folder string) ([]string, error)
	// stat fails with fs.ErrNotExist for a name that has no object.
	stat(ctx context.Context, name string) (object, error)
	get(ctx context.Context, o object, to io.Writer) error
	// put replaces an object all at once, and durably. It may leave something in the folder work if it is killed.
	put(ctx context.Context, name, work string, body *io.SectionReader) error
	// remove is content with an object that is gone.
	remove(ctx context.Context, name string) error
}

// object has another version whenever it has other content.
type object struct {
	name, version string
	size          int64
}

// Tables implements connector.Tables. It needs no closing.
type Tables struct {
	store store
	// scratch is a folder on this machine, for files that last while they are open.
	scratch string
	// blockCells is zero for cellsPerBlock.
	blockCells int
}

var _ connector.Tables = (*Tables)(nil)

// manifest is what a table's files cannot say: those written before a column was added do not have it.
type manifest struct {
	Version   int                 `json:"version"`
	Format    connector.Format    `json:"format"`
	Partition connector.Partition `json:"partition"`
	// Columns only ever grows at its end, as pending objects refer to columns by place.
	Columns []connector.Field `json:"columns"`
}

const manifestVersion = 1

// Connect implements connector.Outlet.
func (t *Tables) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connector.ConnectTimeout)
	defer cancel()
	return t.store.connect(ctx)
}

// Scope implements connector.Outlet.
func (t *Tables) Scope() string { return "files " + t.store.scope() }

// Columns implements connector.Tables.
func (t *Tables) Columns(ctx context.Context, spec connector.TableSpec) ([]connector.Field, error) {
	m, _, err := t.inspect(ctx, spec)
	if err == nil {
		_, _, err = spec.Widen(m.Columns)
	}
	return m.Columns, t.failed("look at", spec.Name, err)
}

// Open implements connector.Tables.
func (t *Tables) Open(ctx context.Context, spec connector.TableSpec) (connector.Table, error) {
	opened, err := t.open(ctx, spec)
	if err != nil {
		return nil, t.failed("prepare", spec.Name, err)
	}
	return opened, nil
}

func (t *Tables) open(ctx context.Context, spec connector.TableSpec) (*table, error) {
	m, exists, err := t.inspect(ctx, spec)
	if err != nil {
		return nil, err
	}
	all, places, err := spec.Widen(m.Columns)
	if err != nil {
		return nil, err
	}
	opened := newTable(t, layout{spec.Name, m.Format, m.Partition}, all, places, cmp.Or(spec.PublishEvery, time.Minute))
	if err = opened.recover(ctx, exists); err == nil && (!exists || len(all) > len(m.Columns)) {
		m.Columns = all
		encoded, _ := json.MarshalIndent(m, "", "  ") // plain data always encodes
		err = t.store.put(ctx, opened.manifest(), opened.work(), inMemory(encoded))
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

// inspect returns a table's manifest, or the one that it would start with.
func (t *Tables) inspect(ctx context.Context, spec connector.TableSpec) (m manifest, exists bool, err error) {
	l := layout{spec.Name, cmp.Or(spec.Format, connector.Parquet), cmp.Or(spec.Partition, connector.ByDay)}
	if err := l.check(); err != nil {
		return m, false, err
	}
	encoded, err := t.fetch(ctx, l.manifest())
	if errors.Is(err, fs.ErrNotExist) {
		names, err := t.store.list(ctx, l.folder())
		if len(names) > 0 {
			err = fmt.Errorf("its folder is not empty and there is no %s, so tagsync did not make it; choose another name", l.manifest())
		}
		return manifest{Version: manifestVersion, Format: l.format, Partition: l.partition}, false, err
	} else if err != nil {
		return m, false, err
	}
	switch err = json.Unmarshal(encoded, &m); {
	case err != nil:
		err = fmt.Errorf("%s is damaged: %w; restore it, or choose another name", l.manifest(), err)
	case m.Version != manifestVersion:
		err = errors.New("another version of tagsync wrote it; upgrade this one")
	case m.Format != l.format || m.Partition != l.partition:
		err = fmt.Errorf("it was published as %s by %s, and a reader would see its rows twice; keep those, or choose another name", m.Format, m.Partition)
	}
	return m, true, err
}

// fetch is for objects that fit in memory.
func (t *Tables) fetch(ctx context.Context, name string) ([]byte, error) {
	o, err := t.store.stat(ctx, name)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = t.store.get(ctx, o, &content)
	return content.Bytes(), err
}

func (t *Tables) failed(action, table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s table %s in %s: %w", action, table, t.store, err)
}

func inMemory(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}
