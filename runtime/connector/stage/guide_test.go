package stage

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var noon = series.TimeOf(time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC))

func (s *site) fill() {
	s.Helper()
	tags := s.create("SINUSOID", "CDM158", "NOTE")
	s.write(tags[0],
		series.Value{Time: -1_500_000_000, Number: 1},
		series.Value{Time: noon + 15_000, Number: 2.5, Quality: series.Questionable},
		series.Value{Time: noon.Add(time.Second), Kind: series.SystemState, Text: "Shutdown", Quality: series.Bad})
	s.write(tags[1],
		series.Value{Time: noon, Kind: series.State, Text: "Manual"},
		series.Value{Time: noon, Kind: series.State, Number: 1, Text: "Auto", Quality: series.Substituted})
	s.write(tags[2], series.Value{Time: 0, Kind: series.Text, Text: "hello"}, series.Value{Time: noon, Kind: series.Empty, Quality: series.Bad})
}

func TestTablesAreAsDocumented(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		s.Equal(s.query(`SELECT name, folded_name, type, description, unit, source_path, step, mode, source_id FROM tags WHERE name = 'NOTE'`),
			[]string{"NOTE|NOTE|number||||0|stored|archive/NOTE"})
		s.Equal(s.query(`SELECT tag, time, seq, kind, number, text, good, questionable, substituted FROM tag_values ORDER BY tag, time_ns, seq`), []string{
			"CDM158|2024-03-01T12:00:00Z|0|state|0|Manual|1|0|0",
			"CDM158|2024-03-01T12:00:00Z|1|state|1|Auto|1|0|1",
			"NOTE|1970-01-01T00:00:00Z|0|text||hello|1|0|0",
			"NOTE|2024-03-01T12:00:00Z|0|empty|||0|0|0",
			"SINUSOID|1969-12-31T23:59:58.5Z|0|number|1||1|0|0",
			"SINUSOID|2024-03-01T12:00:00.000015Z|0|number|2.5||1|1|0",
			"SINUSOID|2024-03-01T12:00:01Z|0|system state||Shutdown|0|0|0",
		})
	})
}

func TestTheGuidesQueriesAnswer(t *testing.T) {
	onBoth(t, func(s *site) {
		s.fill()
		guide, err := os.ReadFile(filepath.Join(testenv.Root(), "templates", "guides", "destination-stage.md"))
		s.Must(err)
		grafana := strings.NewReplacer("${__from}", "1709251200000", "${__to}", "1709337600000")
		var answers [][]string
		for _, block := range regexp.MustCompile("(?s)```sql(.*?)```").FindAllStringSubmatch(string(guide), -1) {
			answers = append(answers, s.query(grafana.Replace(block[1])))
		}
		s.Equal(answers, [][]string{
			{"CDM158|2024-03-01T12:00:00Z|0|Manual", "CDM158|2024-03-01T12:00:00Z|1|Auto", "NOTE|2024-03-01T12:00:00Z||", "SINUSOID|2024-03-01T12:00:01Z||Shutdown"},
			{"SINUSOID|Shutdown|1"},
			{"2024-03-01T12:00:00.000015Z|SINUSOID|2.5"},
			{"2024-03-01T12:00:00Z|Manual", "2024-03-01T12:00:00Z|Auto"},
		})
	})
}
