package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// fault rewrites the simulator's reply to a request.
type fault func(r *http.Request, status int, body string) (int, string)

// faulty returns a plant with one digital point, A, whose replies pass through f once it is connected.
func faulty(t *testing.T, f fault) (*plant, connector.Point) {
	t.Helper()
	p := newPlant(t, sim.Config{}, func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Accept-Encoding")
			recorder := httptest.NewRecorder()
			h.ServeHTTP(recorder, r)
			status, body := recorder.Code, recorder.Body.String()
			if !strings.HasSuffix(r.URL.Path, "/dataservers") {
				status, body = f(r, status, body)
			}
			reply(status, body)(w, r)
		})
	})
	return p, p.add(t, sim.Point{Name: "A", PointType: "Digital", DigitalSetName: "Modes"}, spaced("Off", "On")...)
}

func always(status int, body string) fault {
	return func(*http.Request, int, string) (int, string) { return status, body }
}

// on applies f to the routes that hold part.
func on(part string, f fault) fault {
	return func(r *http.Request, status int, body string) (int, string) {
		if strings.Contains(r.URL.Path, part) {
			return f(r, status, body)
		}
		return status, body
	}
}

func replacing(old, by string) fault {
	return func(_ *http.Request, status int, body string) (int, string) {
		return status, strings.Replace(body, old, by, 1)
	}
}

func ending(tail string) fault {
	return func(_ *http.Request, status int, body string) (int, string) {
		return status, strings.TrimSuffix(body, "}") + tail
	}
}

// readErrors makes both reads, and returns each one's error, be it the call's or the page's.
func (p *plant) readErrors(ctx context.Context, point connector.Point) map[string]error {
	either := func(pages []connector.Page, err error) error {
		if err == nil && pages[0].Events.Len() == 0 && pages[0].Through <= history.From {
			return pages[0].Err
		}
		return err
	}
	return map[string]error{
		"Read":   either(p.Read(ctx, []connector.Point{point}, history, 10, new(series.Column))),
		"Newest": either(p.Newest(ctx, []connector.Point{point}, new(series.Column))),
	}
}

func allFail(t *testing.T, errs map[string]error) {
	t.Helper()
	for call, err := range errs {
		if err == nil || strings.Contains(err.Error(), password) {
			t.Errorf("%s: error %v, want one without the password", call, err)
		}
	}
}

func TestAFailedReplyIsNeverAbsence(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]fault{
		"a WebException in a 200":         ending(`,"WebException":{"StatusCode":500,"Errors":["Lost ` + password + `"]}}`),
		"a WebException that says 404":    ending(`,"WebException":{"StatusCode":404,"Errors":["Not found"]}}`),
		"a WebException without a status": ending(`,"WebException":{}}`),
		"a body without its end":          ending(""),
		"a second body":                   ending(`}{"Errors":["Lost"]}`),
		"no body":                         always(200, ""),
		"null":                            always(200, "null"),
		"an empty object":                 always(200, "{}"),
		"a login page":                    always(200, "<html>Sign in</html>"),
		"a proxy's 404":                   always(404, "<html>Not found</html>"),
		"a missing route":                 always(404, `{"Message":"No HTTP resource was found"}`),
		"a 404 for the whole call":        always(404, `{"Errors":["Not found"]}`),
		"a proxy's 400":                   always(400, "<html>Bad request</html>"),
		"no access":                       always(403, `{"Errors":["Not for `+password+`"]}`),
	} {
		t.Run(name, func(t *testing.T) {
			p, point := faulty(t, f)
			ctx, ids := t.Context(), []series.TagID{point.ID}
			mask, _ := series.ParseMask("*")
			errs := p.readErrors(ctx, point)
			_, errs["Search"] = p.Search(ctx, p.archive, connector.Search{Name: mask})
			_, errs["Search by source"] = p.Search(ctx, p.archive, searching(t, "*", "Lab", ""))
			_, errs["ByWebID"] = p.ByWebID(ctx, p.archive, []string{pointWebID(point.ID)})
			_, errs["ByName"] = p.ByName(ctx, p.archive, []string{"A"})
			_, errs["ByID"] = p.ByID(ctx, p.archive, ids)
			_, errs["Attribute"] = p.Attributes(ctx, ids, []string{"step"})
			_, errs["DigitalSets"] = p.DigitalSets(ctx, p.archive, []string{"Modes"})
			allFail(t, errs)
		})
	}
}

func TestAFailedStreamIsNeverEmpty(t *testing.T) {
	t.Parallel()
	const state = `"Value":{"Name":"On","Value":1,"IsSystem":false}`
	for name, f := range map[string]fault{
		"a value with Errors":         replacing(state, `"Value":null,"Errors":[{"FieldName":"Value","Message":["Lost `+password+`"]}]`),
		"a value with no Value":       replacing(state, `"Other":1`),
		"a value with no time":        replacing(`"Timestamp"`, `"Other"`),
		"a value with a bad time":     replacing(`"Timestamp":"`, `"Timestamp":"`+password),
		"a stream with Errors":        replacing(`"WebId"`, `"Errors":[{"FieldName":"Items","Message":["Lost"]}],"WebId"`),
		"a stream with Exception":     replacing(`"WebId"`, `"Exception":{"Errors":["Lost"]},"WebId"`),
		"a stream with no Items":      replacing(`"Items":[{"Timestamp"`, `"Other":[{"Timestamp"`),
		"a stream left out":           always(200, `{"Items":[]}`),
		"another stream in its place": replacing(`"WebId":"I1DP`, `"WebId":"I1DPA`),
	} {
		t.Run(name, func(t *testing.T) {
			p, point := faulty(t, on("/streamsets/", f))
			allFail(t, p.readErrors(t.Context(), point))
		})
	}
}

func TestEventsOutOfOrderFailTheirPage(t *testing.T) {
	p, point := faulty(t, replacing("T00:00:00Z", "T00:00:02Z"))
	if err := p.readErrors(t.Context(), point)["Read"]; !errors.Is(err, errMalformed) {
		t.Errorf("Read: error %v", err)
	}
}

// inBatch makes points/multiple fail its item, and the first n batches answer with part.
func inBatch(n int32, part string) fault {
	var batches atomic.Int32
	return func(r *http.Request, status int, body string) (int, string) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/multiple"):
			return http.StatusMultiStatus, `{"Items":[{"Identifier":"` + r.URL.Query().Get("webId") + `","Exception":{"Errors":["Lost"]}}]}`
		case strings.HasSuffix(r.URL.Path, "/batch") && batches.Add(1) <= n:
			return status, part
		default:
			return status, body
		}
	}
}

func TestAFailureInABatchIsNeverAbsence(t *testing.T) {
	t.Parallel()
	for name, part := range map[string]string{
		"throttled":       `{"0":{"Status":429,"Content":"Rate limit was reached"}}`,
		"unavailable":     `{"0":{"Status":503}}`,
		"a server error":  `{"0":{"Status":500,"Content":{"Errors":["Lost ` + password + `"]}}}`,
		"no access":       `{"0":{"Status":403,"Content":{"Errors":["No"]}}}`,
		"a missing route": `{"0":{"Status":404,"Content":{"Message":"No HTTP resource was found"}}}`,
		"a WebException":  `{"0":{"Status":200,"Content":{"WebException":{"StatusCode":404,"Errors":["Lost"]}}}}`,
		"no content":      `{"0":{"Status":200}}`,
		"empty content":   `{"0":{"Status":200,"Content":{}}}`,
		"left out":        `{}`,
	} {
		t.Run(name, func(t *testing.T) {
			p, point := faulty(t, inBatch(100, part))
			ctx, ids, errs := t.Context(), []series.TagID{point.ID}, map[string]error{}
			_, errs["ByID"] = p.ByID(ctx, p.archive, ids)
			_, errs["Attribute"] = p.Attributes(ctx, ids, []string{"step"})
			_, errs["DigitalSets"] = p.DigitalSets(ctx, p.archive, []string{"Modes"})
			allFail(t, errs)
		})
	}
}

func TestAPassingFailureInABatchIsRetried(t *testing.T) {
	for _, status := range []int{429, 502, 503} {
		p, point := faulty(t, inBatch(2, fmt.Sprintf(`{"0":{"Status":%d}}`, status)))
		tags, err := p.ByID(t.Context(), p.archive, []series.TagID{point.ID})
		must(t, err)
		equal(t, sortedNames(tags), []string{"A"})
	}
}

func TestAForbiddenPointIsToldFromAForbiddenArchive(t *testing.T) {
	t.Parallel()
	var forbidden atomic.Value
	p, _ := faulty(t, func(r *http.Request, status int, body string) (int, string) {
		if strings.Contains(r.URL.String(), forbidden.Load().(string)) {
			return http.StatusForbidden, `{"Errors":["No access"]}`
		}
		return status, body
	})
	points := make([]connector.Point, 64)
	for i := range points {
		points[i], _ = p.addSteps(t, []int{0})
	}
	forbidden.Store(pointWebID(points[0].ID))
	pages, err := p.Read(t.Context(), points, history, 1000, new(series.Column))
	must(t, err)
	for i, page := range pages {
		if (page.Err != nil) != (i == 0) || page.Events.Len() != min(i, 1) {
			t.Errorf("point %d: %+v", i, page)
		}
	}

	forbidden.Store("/")
	before := p.sim.Stats().Requests
	_, err = p.Read(t.Context(), points, history, 1000, new(series.Column))
	if requests := p.sim.Stats().Requests - before; err == nil || requests > 10 {
		t.Errorf("error %v after %d requests, want one for the endpoint without trying each point", err, requests)
	}
}

func TestAServerThatAlwaysKeepsTheNewestIsRefused(t *testing.T) {
	p := newPlant(t, sim.Config{Quirks: []string{"maxcount-keeps-end"}}, func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if query := r.URL.Query(); query.Get("startTime") > query.Get("endTime") {
				query["startTime"], query["endTime"] = query["endTime"], query["startTime"]
				r.URL.RawQuery = query.Encode()
			}
			h.ServeHTTP(w, r)
		})
	})
	point := p.add(t, sim.Point{Name: "A"}, spaced(1, 2, 3, 4, 5)...)
	pages, err := p.Read(t.Context(), []connector.Point{point}, history, 3, new(series.Column))
	if err == nil {
		t.Errorf("Read = %+v, which skips the oldest events", pages)
	}
}
