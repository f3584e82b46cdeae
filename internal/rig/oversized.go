package rig

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

// MemoryCapMB is what a runtime may use while it refuses oversized input.
const MemoryCapMB = 512

// Oversized is input past a limit.
type Oversized struct {
	Name string
	// Says is part of the refusal.
	Says string
	// Send hands it to the site's runtime, and returns the answer.
	Send func(context.Context, *Site) (string, error)
}

// endless repeats a text of one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

// OversizedInputs returns one of each kind. They are built ahead, so that sending them takes only the runtime's time.
func OversizedInputs() []Oversized {
	const gigabyte = 1 << 30
	pattern := func(field, open, entry string, n int, end string) func(context.Context, *Site) (string, error) {
		body := `{"pattern":{"name":"a","source":"a","destination":"b","web_ids":[],"` + field + `":` + open + strings.Repeat(entry, n) + end + `}}`
		return func(ctx context.Context, s *Site) (string, error) {
			return s.post(ctx, strings.NewReader(body), len(body))
		}
	}
	unending := func(length int) func(context.Context, *Site) (string, error) {
		return func(ctx context.Context, s *Site) (string, error) {
			return s.post(ctx, io.LimitReader(endless(' '), gigabyte), length)
		}
	}
	var member bytes.Buffer
	zip := gzip.NewWriter(&member)
	_, _ = io.CopyN(zip, endless(' '), gigabyte/128) // memory takes every write
	_ = zip.Close()
	return []Oversized{
		{"a request of 1 GB", "64 MB", unending(gigabyte)},
		{"one of no stated length", "64 MB", unending(-1)},
		{"20 million numbers", "1,200,000 values", pattern("tags", "[", "0,", 20_000_000, "0]")},
		{"10 million objects", "lists and objects", pattern("queries", "[", "{},", 10_000_000, "{}]")},
		{"a text of 30 MB", "more than 1 MB", pattern("description", `"`, "a", 30<<20, `"`)},
		{"1,100,000 tags", "at most 1,000,000", pattern("tags", "[", `"A",`, 1_100_000, `"A"]`)},
		{"50,000 masks", "at most 10,000", pattern("exclude", "[", `"A*",`, 50_000, `"A"]`)},
		{"a template of 550 kB", "at most 8192", pattern("mapping", `{"key":"`, "[tag.name] ", 50_000, `"}`)},
		{"an endpoint's reply of 1 GB", "exceeds 256 MB", replying(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.CopyN(w, endless(' '), gigabyte) // the runtime hangs up
		})},
		{"one that unpacks to 1 GB", "exceeds 256 MB", replying(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(bytes.Repeat(member.Bytes(), 128))
		})},
	}
}

// post asks for a preview with a body that the client would not send.
func (s *Site) post(ctx context.Context, body io.Reader, length int) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://runtime"+api.RoutePreview, body)
	if err != nil {
		return "", err
	}
	request.ContentLength = int64(length)
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := client.DialSocket(ctx, s.Home.Socket())
		return patient{conn}, err
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	reply, err := io.ReadAll(response.Body)
	return string(reply), errors.Join(err, response.Body.Close())
}

// patient keeps a write that fails, because the runtime has answered and hung up, from hiding that answer.
type patient struct{ net.Conn }

func (p patient) Write(data []byte) (int, error) {
	_, _ = p.Conn.Write(data)
	return len(data), nil
}

func replying(answer http.HandlerFunc) func(context.Context, *Site) (string, error) {
	return func(ctx context.Context, s *Site) (string, error) {
		server := httptest.NewServer(answer)
		defer server.Close()
		e := api.Endpoint{Name: "large", PI: &api.PI{URL: server.URL, DataArchive: "A", Basic: &api.Basic{Username: "any", Password: new("simulated")}}}
		_, err := s.Client().CheckEndpoint(ctx, api.EndpointCheck{Endpoint: e})
		if api.Is(err, api.EndpointFailed) {
			return err.Error(), nil
		}
		return "", err
	}
}
