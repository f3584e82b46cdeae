package transport

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var zips = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// Gzipped returns the request with a compressed copy of its body. It must have a Header.
func (r Request) Gzipped() Request {
	Crunch(r.Body, func() {
		zip, packed := zips.Get().(*gzip.Writer), packedBuffers.Get().(*bytes.Buffer)
		defer zips.Put(zip)
		defer packedBuffers.Put(packed)
		packed.Reset()
		zip.Reset(packed)
		_, _ = zip.Write(r.Body) // writing to memory cannot fail
		_ = zip.Close()
		r.Body = bytes.Clone(packed.Bytes())
	})
	r.Header = r.Header.Clone()
	r.Header.Set("Content-Encoding", "gzip")
	return r
}
