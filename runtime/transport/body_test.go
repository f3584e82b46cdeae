package transport

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"testing"
)

func TestAnUnusuallyLongReplyArrivesWhole(t *testing.T) {
	const limit = 2*usualReply + 5
	content := bytes.Repeat([]byte("0123456"), limit/7+1)
	for _, size := range []int{usualReply, limit, limit + 1} {
		plain := Request{Header: http.Header{}, Body: content[:size]}
		for _, sent := range []Request{plain, plain.Gzipped()} {
			var got bytes.Buffer
			err := readBody(&got, &http.Response{Header: sent.Header, Body: io.NopCloser(bytes.NewReader(sent.Body)), ContentLength: -1}, limit)
			if size > limit && (!errors.Is(err, errReplyTooLarge) || got.Len() > usualReply) {
				t.Errorf("%d bytes with %v: %d are kept, and the error is %v", size, sent.Header, got.Len(), err)
			} else if size <= limit && (err != nil || !bytes.Equal(got.Bytes(), plain.Body)) {
				t.Errorf("%d bytes with %v: %d arrive, and the error is %v", size, sent.Header, got.Len(), err)
			}
		}
	}
}
