package fault

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func anyRequest(*http.Request) bool { return true }

// exchange matches a request that has a reply with a body.
func exchange(r *http.Request) bool { return r.Header.Get("Upgrade") == "" }

func pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

func drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func stall(w http.ResponseWriter, r *http.Request, _ http.Handler) { plant.Stall(w, r) }

func refuse(status int) answer {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(status), status)
	}
}

// applied lets the server act on the request, and keeps that from its sender.
func applied(then answer) answer {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		ask(server, r)
		then(w, r, server)
	}
}

// partly sends a share of the reply's body.
func partly(share float64, then answer) answer {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := ask(server, r)
		reply.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len()))
		reply.Body.Truncate(int(share * float64(reply.Body.Len())))
		relay(w, reply)
		_ = http.NewResponseController(w).Flush() // the sender may have gone
		then(w, r, server)
	}
}

// altered changes the body of a success, and leaves no trace of that in the protocol.
func altered(change func(body []byte) []byte) answer {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		r.Header.Del("Accept-Encoding")
		reply := ask(server, r)
		if reply.Code < http.StatusMultipleChoices {
			body := change(reply.Body.Bytes())
			reply.Body.Reset()
			reply.Body.Write(body)
			reply.Header().Del("Content-Length")
		}
		relay(w, reply)
	}
}

func ask(server http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	return reply
}

func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()) // the sender may have gone
}
