package fault

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

type object = map[string]any

func readsValues(r *http.Request) bool {
	return exchange(r) && strings.Contains(r.URL.Path, "/streamsets/")
}

func isBatch(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/batch") }

// spoil injects an error into a success of PI Web API. It has hit only once edit has found a place for it.
func (l *link) spoil(matches func(*http.Request) bool, edit func(reply object, d dice) bool) injection {
	return func(ctx context.Context, d dice) (err error) {
		var spoiled atomic.Bool
		for err == nil && !spoiled.Load() {
			own := d.split()
			err = l.spring(ctx, &trap{matches: matches, answer: edited(func(reply object) { spoiled.Store(edit(reply, own)) })})
		}
		return err
	}
}

func edited(edit func(reply object)) answer {
	return altered(func(body []byte) []byte {
		var reply object
		if json.Unmarshal(body, &reply) == nil {
			edit(reply)
			body, _ = json.Marshal(reply) // what was decoded can be encoded
		}
		return body
	})
}

// items returns the list in a stream set, or in one of its streams.
func items(of any) []any {
	list, _ := of.(object)["Items"].([]any)
	return list
}

// webException ends the streams early, as when the archive fails while the reply is on its way.
func webException(reply object, d dice) bool {
	for _, stream := range items(reply) {
		stream.(object)["Items"] = items(stream)[:len(items(stream))/2]
	}
	reply["WebException"] = object{"StatusCode": pick(d, 500, 502), "Errors": []string{"The archive went away."}}
	return true
}

func valueError(reply object, d dice) bool {
	var values []any
	for _, stream := range items(reply) {
		values = append(values, items(stream)...)
	}
	if values == nil {
		return false
	}
	fail(pick(d, values...))
	return true
}

func streamErrors(reply object) {
	for _, stream := range items(reply) {
		for _, value := range items(stream) {
			fail(value)
		}
	}
}

// fail leaves Good as it was, as PI Web API may.
func fail(value any) {
	maps.Copy(value.(object), object{"Value": nil, "Errors": []object{{"FieldName": "Value", "Message": []string{"The call timed out."}}}})
}

func batchError(reply object, d dice) bool {
	part := pick(d, slices.Sorted(maps.Keys(reply))...)
	reply[part] = object{"Status": pick(d, 429, 500, 503), "Content": pick[any](d, "Try again.", object{"Errors": []string{"Try again."}})}
	return true
}
