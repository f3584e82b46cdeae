package stage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// tableDialect is where SQLite and PostgreSQL differ for the tables of views.
type tableDialect interface {
	// columnsQuery selects the name and declared type of each column of the table named $1, in order.
	columnsQuery() string
	// typeOf is how a column is declared.
	typeOf(connector.FieldType) string
	// keyWords returns what follows the type of match_id, and the list of columns.
	keyWords() (match, table string)
	// timeValue is a time as an argument.
	timeValue(series.Time) any
	// removeStatement deletes the rows e that meet a condition on {{rows}}.
	removeStatement(table, condition string) string
	// upsert stores rows whose keys may be taken.
	upsert(ctx context.Context, tx transaction, rows *rowSet) error
	// each runs a query whose arguments are $1 to $4 for each span, calling visit with its index for each row.
	each(ctx context.Context, db *sql.DB, query pageQuery, spans []rowSpan, fields []any, visit func(int)) error
}

var (
	_ connector.Tables = (*Destination)(nil)

	fieldTypes = []connector.FieldType{connector.NumberField, connector.IntegerField, connector.BooleanField, connector.TextField, connector.TimeField}
	errDropped = errors.New("the database no longer exists")
)

// table is a view's table.
type table struct {
	*Destination
	// name is plain, and qualified is for statements.
	name, qualified string
	// fields are the spec's, named as the table has them.
	fields []connector.Field
	// writer is new with each Open.
	writer string
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

// Columns implements connector.Tables.
func (d *Destination) Columns(ctx context.Context, spec connector.TableSpec) (published []connector.Field, err error) {
	if err := connector.CheckTableName(spec.Name); err != nil {
		return nil, err
	}
	err = d.limiter.Admit(ctx, func(ctx context.Context) error {
		p, err := d.db.pools()
		if p != nil {
			published, _, err = d.published(ctx, p.reader, spec)
		}
		return err
	})
	if err == nil {
		_, _, err = spec.Widen(published)
	}
	return published, d.failed(ctx, "look at table "+spec.Name, err)
}

// published gives a column that a user has added its declared type, if that is none of ours.
func (d *Destination) published(ctx context.Context, on sqldb.Querier, spec connector.TableSpec) (fields []connector.Field, exists bool, err error) {
	fields, err = sqldb.All(ctx, on, func(f *connector.Field) []any { return []any{&f.Name, &f.Type} }, d.db.columnsQuery(), spec.Name)
	if err != nil || len(fields) == 0 {
		return nil, false, err
	}
	for i, field := range fields {
		for _, known := range fieldTypes {
			if strings.EqualFold(string(field.Type), d.db.typeOf(known)) {
				fields[i].Type = known
			}
		}
	}
	if !slices.Equal(fields[:min(len(fields), len(connector.KeyFields))], connector.KeyFields) {
		return nil, true, errors.New("tagsync did not make it; choose another name")
	}
	return fields[len(connector.KeyFields):], true, d.checkMeaning(ctx, on, spec)
}

// checkMeaning accepts a table that was copied here without its entry.
func (d *Destination) checkMeaning(ctx context.Context, on sqldb.Querier, spec connector.TableSpec) error {
	if found, err := sqldb.All(ctx, on, sqldb.Column[string], d.db.tablesQuery()+` = 'tagsync_tables'`); len(found) == 0 {
		return err
	}
	meanings, err := sqldb.All(ctx, on, sqldb.Column[string], d.db.sql(`SELECT meaning FROM {{schema}}tagsync_tables WHERE name = $1`), spec.Name)
	if len(meanings) == 0 {
		return err
	}
	return spec.CheckMeaning(meanings[0])
}

// Open implements connector.Tables.
func (d *Destination) Open(ctx context.Context, spec connector.TableSpec) (connector.Table, error) {
	if _, _, err := spec.Widen(nil); err != nil {
		return nil, err
	}
	if err := d.prepare(ctx); err != nil {
		return nil, err
	}
	t := &table{Destination: d, name: spec.Name, qualified: d.db.sql("{{schema}}") + quoted(spec.Name), writer: rand.Text()}
	err := t.request(ctx, "prepare", func(ctx context.Context, p *pools) error {
		return d.transact(ctx, p, func(tx transaction) error {
			if err := t.widen(ctx, tx, spec); err != nil {
				return err
			}
			return t.takeOver(ctx, tx, spec.Meaning)
		})
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *table) takeOver(ctx context.Context, tx transaction, meaning string) error {
	_, err := tx.ExecContext(ctx, t.db.sql(`INSERT INTO {{schema}}tagsync_tables (name, meaning, writer) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET meaning = excluded.meaning, writer = excluded.writer`), t.name, meaning, t.writer)
	return err
}

// stillOurs ends each write. Its lock has a takeover wait for the commit.
func (t *table) stillOurs(ctx context.Context, tx transaction) error {
	err := tx.QueryRowContext(ctx, t.db.sql(`UPDATE {{schema}}tagsync_tables SET writer = writer WHERE name = $1 AND writer = $2 RETURNING writer`),
		t.name, t.writer).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return connector.ErrSuperseded
	}
	return err
}

func (t *table) widen(ctx context.Context, tx transaction, spec connector.TableSpec) error {
	published, exists, err := t.published(ctx, tx, spec)
	if err != nil {
		return err
	}
	all, places, err := spec.Widen(published)
	if err != nil {
		return err
	}
	for _, place := range places {
		t.fields = append(t.fields, all[place])
	}
	var added strings.Builder
	var statements []string
	for _, field := range all[len(published):] {
		column := quoted(field.Name) + " " + t.db.typeOf(field.Type)
		added.WriteString(column + ", ")
		statements = append(statements, "ALTER TABLE "+t.qualified+" ADD COLUMN "+column)
	}
	if !exists {
		match, table := t.db.keyWords()
		statements = []string{fmt.Sprintf(
			`CREATE TABLE %s (match_id TEXT %s NOT NULL, "time" %s NOT NULL, time_ns BIGINT NOT NULL, seq BIGINT NOT NULL, %sPRIMARY KEY (match_id, time_ns, seq)) %s`,
			t.qualified, match, t.db.typeOf(connector.TimeField), &added, table)}
	}
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) request(ctx context.Context, action string, do func(context.Context, *pools) error) error {
	return t.failed(ctx, action+" table "+t.name, t.limiter.Admit(ctx, func(ctx context.Context) error {
		p, err := t.db.pools()
		if err != nil {
			return err
		} else if p == nil {
			return errDropped
		}
		return do(ctx, p)
	}))
}

// Publish implements connector.Table.
func (*table) Publish(context.Context, bool) (bool, error) { return false, nil }

// Close implements connector.Table.
func (*table) Close() error { return nil }

// commonType declares the columns that are the same in both databases.
func commonType(t connector.FieldType) string {
	return map[connector.FieldType]string{
		connector.NumberField: "DOUBLE PRECISION", connector.IntegerField: "BIGINT", connector.BooleanField: "BOOLEAN", connector.TextField: "TEXT",
	}[t]
}
