package files

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (s *site) duckDB(path, query string) []string {
	s.Helper()
	command := exec.CommandContext(s.Context(), path, "-list", "-noheader", "-nullvalue", "NULL", "-c",
		"SET autoinstall_known_extensions = false; SET autoload_known_extensions = false; "+query)
	command.Dir, command.Env = s.path, []string{"HOME=" + s.path, "TZ=UTC"}
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("duckdb: %v\n%s", err, output)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestDuckDBReadsTheFiles(t *testing.T) {
	t.Parallel()
	duckdb := testenv.Program(t, "duckdb")
	for format, name := range map[connector.Format]string{connector.Parquet: "=FI,\"1\" é", connector.CSV: "'=FI,\"1\" é", connector.JSONLines: "=FI,\"1\" é"} {
		s := inFolder(t)
		spec := connector.TableSpec{Name: "plant", Format: format, Fields: []connector.Field{flow}}
		s.publish(s.openTable(spec), flows("old", 7, midnight.Add(-time.Hour)))
		spec.Fields = append(spec.Fields, connector.Field{Name: "Tag name", Type: connector.TextField}, connector.Field{Name: "good", Type: connector.BooleanField},
			connector.Field{Name: "count", Type: connector.IntegerField}, connector.Field{Name: "ended", Type: connector.TimeField})
		s.publish(s.openTable(spec), connector.RowChange{Match: "m", Rows: connector.Rows{
			Times: []series.Time{midnight + 1500, midnight + 1500, midnight + 2000},
			Columns: []connector.Cells{
				{connector.NumberCell(-0.1), {}, connector.NumberCell(2)}, {connector.TextCell(`=FI,"1" é`)},
				{connector.BooleanCell(true), connector.BooleanCell(false), {}}, {connector.IntegerCell(-3), {}}, {{}, connector.TimeCell(midnight)},
			},
		}})
		s.Equal(s.duckDB(duckdb, `SELECT utc_date, match_id, epoch_us(CAST(time AS TIMESTAMPTZ)), time_ns, seq, flow, "Tag name", good, count, epoch_us(CAST(ended AS TIMESTAMPTZ))
			FROM read_`+strings.TrimSuffix(string(format), "l")+`('plant/**/*', union_by_name = true) ORDER BY time_ns, seq`), []string{
			"2026-02-28|old|1772319600000000|1772319600000000000|0|7.0|NULL|NULL|NULL|NULL",
			"2026-03-01|m|1772323200000001|1772323200000001500|0|-0.1|" + name + "|true|-3|NULL",
			"2026-03-01|m|1772323200000001|1772323200000001500|1|NULL|" + name + "|false|NULL|1772323200000000",
			"2026-03-01|m|1772323200000002|1772323200000002000|0|2.0|" + name + "|NULL|NULL|1772323200000000",
		})
	}
}

func TestParquetOfSeveralRowGroups(t *testing.T) {
	t.Parallel()
	duckdb, s := testenv.Program(t, "duckdb"), inFolder(t)
	spec, change := connector.TableSpec{Name: "plant"}, connector.RowChange{Match: "m"}
	const columns, rows = 400, 11_000
	for i := range columns {
		spec.Fields = append(spec.Fields, connector.Field{Name: "c" + strconv.Itoa(i), Type: connector.NumberField})
	}
	change.Rows.Columns = make([]connector.Cells, columns)
	for i := range rows {
		change.Rows.Times = append(change.Rows.Times, midnight.Add(time.Duration(i)*time.Second))
		change.Rows.Columns[10] = append(change.Rows.Columns[10], connector.NumberCell(float64(i)))
	}
	s.publish(s.openTable(spec), change)
	s.Equal(s.duckDB(duckdb, `SELECT count(*), sum(c10), count(c2), typeof(min(time)) FROM 'plant/*/*.parquet' WHERE time_ns = 1772323200000000000 + CAST(c10 AS BIGINT) * 1000000000;
		SELECT num_row_groups FROM parquet_file_metadata('plant/*/*.parquet')`), []string{"11000|60494500.0|0|TIMESTAMP WITH TIME ZONE", "2"})
}

func TestASpreadsheetRunsNothingInCSV(t *testing.T) {
	s := inFolder(t)
	change := connector.RowChange{Match: "@m"}
	for i, text := range []string{"=A1", "+1", "-1", "  =A1", "\t=A1", "'a", "a=b"} {
		change.Rows.Append(midnight+series.Time(i), connector.TextCell(text), connector.NumberCell(-1))
	}
	s.publish(s.openTable(connector.TableSpec{Name: "plant", Format: connector.CSV, Fields: []connector.Field{{Name: "=name", Type: connector.TextField}, flow}}), change)
	var got []string
	for line := range strings.Lines(s.content(firstDay)) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		got = append(got, cells[0]+" "+cells[4]+" "+cells[5])
	}
	s.Equal(got, []string{"match_id '=name flow", "'@m '=A1 -1.0", "'@m '+1 -1.0", "'@m '-1 -1.0", "'@m '  =A1 -1.0", "'@m '\t=A1 -1.0", "'@m ''a -1.0", "'@m a=b -1.0"})
}
