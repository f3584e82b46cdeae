package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// isHalfMade reports whether a PI point has had only some of the requests that make it.
func (l *link) isHalfMade(key string) bool {
	archive, isPI := l.target.(*plant.Archive)
	return isPI && strings.HasPrefix(fmt.Sprint(archive.Attribute(key, "descriptor")), "tagsync is creating")
}

// wantJustTheRest checks that a plan creates exactly the tags that the destination lacks, and that its apply leaves nothing to do.
func (l *link) wantJustTheRest(to kind, tags []string) {
	l.t.Helper()
	have, absent := l.target.Keys(), []string(nil)
	for i, name := range tags {
		if key := to.key(i+1, name); !slices.Contains(have, key) || l.isHalfMade(key) {
			absent = append(absent, name)
		}
	}
	rest := l.Apply(l.pattern)
	plant.Equal(l.t, "tags to create", slices.Sorted(maps.Keys(rest.Changes.Create)), absent)
	plant.Equal(l.t, "conflicts and orphans", rest.Counts.Conflicts+rest.Changes.OrphanCount, 0)
	l.wantSettled(len(tags))
	plant.Equal(l.t, "destination tags", len(l.target.Keys()), len(tags))
}

func TestAnApplyThatIsRefusedFromAnyRequestOnLeavesJustTheRest(t *testing.T) {
	forEach(t, []kind{toPI, toPI2018, toCDS, toCDF, toNodes}, func(t *testing.T, to kind) {
		l := newLink(t, to)
		host := l.source.Destination
		switch target := l.target.(type) {
		case *plant.Archive:
			host = target.Host
		case *plant.Namespace:
			host = target.Host
		}
		var tags []string
		// Each round lets one more request through, until an apply needs no more.
		for allowed, refused := int32(0), true; refused; allowed++ {
			for range 2 {
				tags = append(tags, fmt.Sprintf("T%03d", len(tags)))
				l.source.AddTags(tags[len(tags)-1])
			}
			planned := l.Plan(l.pattern)
			var requests atomic.Int32
			host.Intercept(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > allowed {
					http.Error(w, "no right to write", http.StatusForbidden)
				} else {
					host.Server.ServeHTTP(w, r)
				}
			})
			record, err := l.TryApply(l.pattern, planned)
			host.Restore()
			refused = requests.Load() > allowed
			plant.Equal(t, fmt.Sprint("an error or a warning after ", allowed, " requests"), err != nil || len(record.Warnings) > 0, refused)
			l.wantJustTheRest(to, tags)
		}
	})
}

func TestAnApplyThatAStageRefusesLeavesJustTheRest(t *testing.T) {
	t.Parallel()
	l := newLink(t, toStage, "A")
	l.Apply(l.pattern)
	l.source.AddTags("B", "C", "D")
	exec := func(statement string) {
		_, err := l.target.(*plant.Stage).DB.ExecContext(t.Context(), statement)
		plant.Must(t, err)
	}
	exec(`CREATE TRIGGER rule BEFORE INSERT ON tags WHEN NEW.name = 'C' BEGIN SELECT RAISE(ABORT, 'against the rule'); END`)
	_, err := l.TryApply(l.pattern, l.Plan(l.pattern))
	plant.WantError(t, err, api.EndpointFailed, "destination", "against the rule", "plan again to see the rest")
	exec(`DROP TRIGGER rule`)
	l.wantJustTheRest(toStage, []string{"A", "B", "C", "D"})
}
