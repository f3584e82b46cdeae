package cdf

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	mediaJSON     = "application/json"
	mediaProtobuf = "application/protobuf"

	quirkBodyBytes = 1 << 20
	// No cap is documented. This one only protects the simulator, and is above
	// the 100,000 strings of full length that an insert may hold.
	maxBodyBytes = 256 << 20
)

var (
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	gzipWriters = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on an unknown level
		return w
	}}
)

// request is an API call whose body has been read and decompressed. The body
// is reused once the call has been answered.
type request struct {
	*http.Request
	body []byte
	now  time.Time
}

type reply struct {
	status    int
	mediaType string
	body      []byte
}

// items is the envelope of most requests and replies.
type items[T any] struct {
	Items []T `json:"items"`
}

var emptyReply = reply{http.StatusOK, mediaJSON, []byte("{}")}

func takeBuffer() *bytes.Buffer {
	b := buffers.Get().(*bytes.Buffer)
	b.Reset()
	return b
}

func (r *request) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

func (s *Server) readBody(r *http.Request, into *bytes.Buffer) error {
	var body io.Reader = r.Body
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case encoding == "gzip" && !s.quirks[noGzip]:
		unzip := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(unzip)
		if err := unzip.Reset(body); err != nil {
			return badRequest("Could not decompress the request body: %v", err)
		}
		body = unzip
	case encoding != "" && encoding != "identity":
		return refuse(http.StatusUnsupportedMediaType, "Unsupported Content-Encoding %q", encoding)
	}
	limit := int64(maxBodyBytes)
	if s.quirks[bodyCap] {
		limit = quirkBodyBytes
	}
	n, err := into.ReadFrom(io.LimitReader(body, limit+1))
	if err != nil {
		return badRequest("Could not read the request body: %v", err)
	}
	if n > limit {
		return refuse(http.StatusRequestEntityTooLarge, "The request body is larger than %d bytes", limit)
	}
	return nil
}

func jsonReply(status int, v any) reply {
	body, err := json.Marshal(v)
	if err != nil {
		return errorReply(refuse(http.StatusInternalServerError, "Could not encode the reply: %v", err))
	}
	return reply{status, mediaJSON, body}
}

// send ignores write errors: they mean that the client has gone.
func (s *Server) send(w http.ResponseWriter, r *http.Request, out reply) {
	// Answering before the upload has ended would reach the client as a broken
	// connection rather than as this reply.
	_, _ = io.Copy(io.Discard, io.LimitReader(r.Body, maxBodyBytes))

	if out.status == http.StatusUnauthorized {
		s.unauthorized.Add(1)
	}
	const worthCompressing = 256
	if len(out.body) >= worthCompressing && !s.quirks[noGzip] && accepts(r.Header.Get("Accept-Encoding"), "gzip") {
		packed, zip := takeBuffer(), gzipWriters.Get().(*gzip.Writer)
		defer buffers.Put(packed)
		zip.Reset(packed)
		_, _ = zip.Write(out.body)
		_ = zip.Close()
		gzipWriters.Put(zip)
		out.body = packed.Bytes()
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", out.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(out.body)))
	w.WriteHeader(out.status)
	_, _ = w.Write(out.body)
}

// accepts reports whether an Accept or Accept-Encoding header offers want.
func accepts(header, want string) bool {
	for offer := range strings.SplitSeq(header, ",") {
		if name, params, _ := mime.ParseMediaType(offer); name == want {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}
