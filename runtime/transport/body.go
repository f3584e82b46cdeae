package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// usualReply is as far as a buffer grows before a reply is known to be within the limit.
const usualReply = 24 << 20

var errReplyTooLarge = errors.New("the reply is too large")

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: it exceeds %d MB", errReplyTooLarge, limit>>20)
}

var (
	buffers       = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	packedBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	unzips        = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// readBody puts a reply's body, decompressed, into an empty buffer.
func readBody(into *bytes.Buffer, response *http.Response, limit int64) error {
	// The reply to HEAD gives the length of a body that it does not have.
	if response.ContentLength > limit && response.Request.Method != http.MethodHead {
		return tooLarge(limit)
	}
	if !strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		return readWithin(into, response.Body, limit)
	}
	packed := packedBuffers.Get().(*bytes.Buffer)
	defer packedBuffers.Put(packed)
	packed.Reset()
	if err := readWithin(packed, response.Body, limit); err != nil {
		return err
	}
	// A server can name an encoding for a reply that has no body, such as a 204.
	if packed.Len() == 0 {
		return nil
	}
	return unpackWithin(into, packed.Bytes(), limit)
}

// readWithin keeps an unusual length in pieces, since a buffer that doubles would take thrice the limit to find it passed.
func readWithin(into *bytes.Buffer, r io.Reader, limit int64) error {
	r = io.LimitReader(r, limit+1)
	total, err := into.ReadFrom(io.LimitReader(r, usualReply))
	var pieces []*bytes.Buffer
	for n := total; n == usualReply && err == nil; total += n {
		piece := bytes.NewBuffer(make([]byte, 0, usualReply+bytes.MinRead))
		n, err = piece.ReadFrom(io.LimitReader(r, usualReply))
		pieces = append(pieces, piece)
	}
	if total > limit {
		return tooLarge(limit)
	}
	into.Grow(int(total) - into.Len())
	for _, piece := range pieces {
		into.Write(piece.Bytes())
	}
	return err
}

// unpackWithin first only measures an unusual length, so that a small reply cannot cost the whole limit.
func unpackWithin(into *bytes.Buffer, packed []byte, limit int64) error {
	unzip := unzips.Get().(*gzip.Reader)
	defer unzips.Put(unzip)
	if err := unzip.Reset(bytes.NewReader(packed)); err != nil {
		return err
	}
	// The last four bytes claim the length, which saves growing to it step by step.
	if claimed := int(min(binary.LittleEndian.Uint32(packed[len(packed)-4:]), usualReply)) + bytes.MinRead; into.Cap() < claimed {
		*into = *bytes.NewBuffer(make([]byte, 0, claimed+claimed/8))
	}
	unpacked := io.LimitReader(unzip, limit+1)
	first, err := into.ReadFrom(io.LimitReader(unpacked, usualReply))
	if err != nil {
		return err
	}
	rest, err := io.Copy(io.Discard, unpacked)
	switch {
	case first+rest > limit:
		return tooLarge(limit)
	case err != nil || rest == 0:
		return err
	}
	into.Reset()
	into.Grow(int(first+rest) + bytes.MinRead)
	_ = unzip.Reset(bytes.NewReader(packed)) // it has just been read whole
	_, err = into.ReadFrom(unzip)
	return err
}
