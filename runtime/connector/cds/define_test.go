package cds

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestAnInterruptedCreateIsCompleted(t *testing.T) {
	for _, quirks := range [][]string{nil, {"same-gives-302", "units-by-name"}} {
		s, objects := newSite(t, quirks...), []plan.Object{object("a", map[string]string{"Uom": "%", "metadata.pointid": "1"})}
		s.answer(always, "PATCH", http.StatusServiceUnavailable, "")
		_, err := s.d.Create(t.Context(), objects)
		s.fails(err, "503")
		s.fault.Store(nil)
		s.Equal(s.existing("a").Mark, "")
		s.Succeed(s.d.Create(t.Context(), objects))
		s.Equal(s.send("GET", "/Streams/a/Metadata", ""), `{"pointid":"1","tagsync_source":"archive/a"}`)

		objects[0].SourceID = "other/1"
		outcomes, err := s.d.Create(t.Context(), objects)
		s.Must(err)
		s.Equal([]any{outcomes[0].Err, s.existing("a").Mark}, []any{connector.ErrExists, "archive/a"})
	}
}

func TestATypeOfOurNameButNotOurLayoutFailsItsTagsAlone(t *testing.T) {
	s := newSite(t)
	s.agentStream("theirs", api.CDSNumber, 114)
	outcomes, err := s.d.Create(t.Context(), []plan.Object{object("a", nil), {Key: "b", Type: api.CDSString, SourceID: "archive/b"}})
	s.Must(err)
	s.fails(outcomes[0].Err, "other properties")
	s.Equal(outcomes[1], connector.Outcome{ID: "b"})
}

func TestARemovalWhoseReplyWasLostSucceeds(t *testing.T) {
	s := newSite(t)
	s.Succeed(s.d.Create(t.Context(), []plan.Object{object("a", map[string]string{"metadata.area": "1"})}))
	var lost atomic.Bool
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPatch || lost.Swap(true) {
			return false
		}
		s.sim.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	s.Succeed(s.d.Update(t.Context(), []plan.Change{{DestinationID: "a", Edits: map[string]plan.Edit{"metadata.area": {Old: "1"}}}}))
	s.Equal(s.existing("a").Properties["metadata.area"], "")
}

func TestUnits(t *testing.T) {
	for _, test := range []struct {
		name, typeName, first, next, held string
		unwritable                        bool
		warning                           string
	}{
		{"a unit of the catalogue is set and changed", api.CDSNumber, "psi", "bar", "bar", false, ""},
		{"a unit is removed", api.CDSNumber, "bar", "", "", false, ""},
		{"a unit's name is as good as its abbreviation", api.CDSNumber, "°C", "°C", "degree Celsius", true, ""},
		{"free text is left out", api.CDSNumber, "deg C", "deg C", "", true, "has no Uom"},
		{"a unit that has become free text is pointed out", api.CDSNumber, "bar", "barg", "bar", true, `keeps "bar"`},
		{"a text has no unit", api.CDSString, "bar", "bar", "", true, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, o := newSite(t, "units-by-name", "strict-input", "put-keeps-omitted"), object("a", map[string]string{"Uom": test.first})
			o.Type = test.typeName
			s.Succeed(s.d.Create(t.Context(), []plan.Object{o}))
			o.Properties["Uom"] = test.next
			verdicts, err := s.d.Vet(t.Context(), []connector.Subject{{Object: &o, Existing: new(s.existing("a"))}})
			s.Must(err)
			v := verdicts[0]
			if slices.Contains(v.Unwritable, "Uom") != test.unwritable || (v.Warning == "") != (test.warning == "") || !strings.Contains(v.Warning, test.warning) {
				t.Fatalf("the verdict is %+v", v)
			}
			if !test.unwritable {
				s.Succeed(s.d.Update(t.Context(), []plan.Change{{DestinationID: "a", Edits: map[string]plan.Edit{"Uom": {New: test.next}}}}))
			}
			s.Equal(s.existing("a").Properties["Uom"], test.held)
		})
	}
}

func numbered(format string, n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf(format, i))
	}
	return texts
}

func TestLookupsTakeFewRequests(t *testing.T) {
	for _, test := range []struct {
		name, property string
		values, asked  []string
		quirks         []string
		found, want    int
	}{
		{"a thousand ids a request", "Id", numbered("s%d", 2000), []string{"Name", "Uom"}, nil, 3, 2},
		{"metadata is a request for each that exists", "Id", numbered("s%d", 1000), []string{"metadata.a"}, nil, 3, 4},
		{"a cap on ids is remembered", "Id", numbered("s%d", 1000), nil, []string{"bulk-cap"}, 3, 16},
		{"an illegal id is absent", "Id", []string{"a/b", "s0"}, nil, nil, 1, 1},
		{"a few names are searched", "Name", numbered(`ba:"t"/(%d)*\|`, 2), nil, nil, 2, 3},
		{"for many names a small namespace is listed", "Name", numbered(`ba:"t"/(%d)*\|`, 2000), nil, nil, 3, 4},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, test.quirks...)
			for i, name := range numbered(`BA:"T"/(%d)*\|`, 3) {
				s.namedStream(fmt.Sprint("S", i), name)
			}
			match := func() {
				found, err := s.d.Match(t.Context(), test.property, test.values, test.asked)
				s.Must(err)
				s.Equal(len(found), test.found)
			}
			match()
			s.Equal(s.requests(match), test.want)
		})
	}
}

func TestANameFindsAllItsStreamsThroughShortPages(t *testing.T) {
	s := newSite(t, "short-pages")
	for _, id := range numbered("s%d", 60) {
		s.namedStream(id, "Twin")
	}
	found, err := s.d.Match(t.Context(), "Name", []string{"Twin", "Twin"}, nil)
	s.Must(err)
	s.Equal(len(found["Twin"]), 60)
}

func TestOnlyAChildsOwn404IsAbsence(t *testing.T) {
	child := func(status int) string {
		return fmt.Sprintf(`{"Data":[],"ChildErrors":[{"StreamId":"a","StatusCode":%d,"Reason":"why"}]}`, status)
	}
	for _, test := range []struct {
		name                string
		times               int64
		status              int
		body                string
		wantType, wantError string
	}{
		{"a 404", always, 207, child(404), "", ""},
		{"a passing fault is asked again", 1, 207, child(503), api.CDSNumber, ""},
		{"a lasting fault fails", always, 207, child(500), "", "500: why"},
		{"a 400 for a legal id fails", always, 207, child(400), "", "400: why"},
		{"a stream without rights exists", always, 207, child(403), unreadable, ""},
		{"a stream that is left out", always, 207, `{"Data":[]}`, "", "leaves out"},
		{"a stream without its type", always, 207, `{"Data":[{"Id":"a"}]}`, "", "without its type"},
		{"a cut reply", always, 207, `{"Data":[`, "", "not in the form"},
		{"a 404 for the whole", always, 404, "", "", "404"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.create("a")
			s.answer(test.times, "/Bulk", test.status, test.body)
			found, err := s.d.ByID(t.Context(), []string{"a"}, []string{plan.MarkProperty})
			if s.Equal(found["a"].Type, test.wantType); test.wantError == "" {
				s.Must(err)
			} else {
				s.fails(err, test.wantError)
			}
		})
	}
}

func TestAStreamWhoseMarkCannotBeReadIsAConflict(t *testing.T) {
	s := newSite(t)
	s.create("a")
	s.answer(always, "/Metadata", http.StatusForbidden, "")
	verdicts, err := s.d.Vet(t.Context(), []connector.Subject{{Object: new(object("a", nil)), Existing: new(s.existing("a"))}})
	s.Must(err)
	s.Equal(verdicts[0].Fault, `the client may not read the stream "a"; give one of its roles that right`)
}
