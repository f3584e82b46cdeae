package cds

import (
	"net/http"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

func TestWhoseFaultAFailedWriteIs(t *testing.T) {
	for _, test := range []struct {
		name, part string
		status     int
		// wantError is empty if the first stream fails alone.
		wantError string
	}{
		{"a stream without rights", "/a/Data", 403, ""},
		{"a stream that the server trips over", "/a/Data", 500, ""},
		{"a 404 for a stream that exists is not its end", "/a/Data", 404, ""},
		{"a 404 for everything", "/", 404, "404"},
		{"a 500 for everything", "/Data", 500, "500"},
		{"a proxy's 200 is no delivery", "/Data", 200, "not in the form"},
		{"a redirect is no delivery", "/Data", 302, "302"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			targets := s.create("a", "b")
			s.answer(always, test.part, test.status, "")
			outcomes, err := s.d.Write(t.Context(), []connector.Item{ramp(targets[0], 1), ramp(targets[1], 1)})
			if test.wantError != "" {
				s.fails(err, test.wantError)
				return
			}
			s.Must(err)
			s.Equal([]any{transport.StatusOf(outcomes[0].Err), outcomes[1].Err}, []any{test.status, nil})
		})
	}
}

func TestAWriteThatIsTooLargeIsSplit(t *testing.T) {
	s := newSite(t)
	item := ramp(s.create("a")[0], 100)
	s.answer(2, "PUT", http.StatusRequestEntityTooLarge, "")
	s.Succeed(s.d.Write(t.Context(), []connector.Item{item}))
	s.holds(item.Target, item.Events.Values())
	s.Equal(s.sim.Stats().EventsWritten, int64(100))
}

func TestManyEventsAreWithdrawnInOneRequest(t *testing.T) {
	s := newSite(t)
	item := ramp(s.create("a")[0], timesPerDelete+1)
	s.Succeed(s.d.Write(t.Context(), []connector.Item{item}))
	withdrawn := []connector.Item{{Target: item.Target, Events: item.Events.Slice(1, item.Events.Len())}}
	s.Equal(s.requests(func() { s.Succeed(s.d.Withdraw(t.Context(), withdrawn)) }), 1)
	s.holds(item.Target, []series.Value{{}})
}

func TestAStrangeReplyIsNotAnEmptyWindow(t *testing.T) {
	for name, body := range map[string]string{
		"no results":           `{}`,
		"null results":         `{"Results":null}`,
		"a cut":                `{"Results":[{"Timestamp":"1970-01-01T00:00:00Z"}`,
		"two replies":          `{"Results":[]}{}`,
		"no time":              `{"Results":[{"Value":1}]}`,
		"a time outside":       `{"Results":[{"Timestamp":"1969-01-01T00:00:00Z"}]}`,
		"empty pages for ever": `{"Results":[],"ContinuationToken":"x"}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			target := s.create("a")[0]
			s.answer(always, "/Data", http.StatusOK, body)
			_, err := s.read(target)
			s.Equal(err, errMalformed)
		})
	}
}

func TestAnExpiredTokenIsRenewedOnce(t *testing.T) {
	s := newSite(t)
	item := ramp(s.create("a")[0], 3)
	s.Equal(s.requests(func() {
		s.sim.ExpireTokens()
		s.Succeed(s.d.Write(t.Context(), []connector.Item{item}))
	}), 3)
	s.holds(item.Target, item.Events.Values())
}

func BenchmarkWrite(b *testing.B) {
	s := newSite(b)
	item := ramp(s.create("a")[0], 100_000)
	for b.Loop() {
		s.Succeed(s.d.Write(b.Context(), []connector.Item{item}))
	}
	b.ReportMetric(float64(s.sim.Stats().EventsWritten)/b.Elapsed().Seconds(), "values/s")
}
