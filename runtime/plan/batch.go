package plan

import (
	"bytes"
	"encoding/json"

	"github.com/klauspost/compress/gzip"
)

// Batch is some changes, compressed. A million changes fit in memory and in the store this way.
// Equal changes give equal batches.
type Batch []byte

// Pack returns the batch of changes.
func Pack(changes []Change) Batch { return pack(changes) }

// Changes returns what the batch holds.
func (b Batch) Changes() ([]Change, error) { return unpack[Change](b) }

// FindingBatch is some findings, compressed.
type FindingBatch []byte

// PackFindings returns the batch of findings.
func PackFindings(findings []Finding) FindingBatch { return pack(findings) }

// Findings returns what the batch holds.
func (b FindingBatch) Findings() ([]Finding, error) { return unpack[Finding](b) }

func pack[T any](items []T) []byte {
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_ = json.NewEncoder(zip).Encode(items)                 // plain data to memory cannot fail
	_ = zip.Close()
	return bytes.Clone(packed.Bytes())
}

func unpack[T any](packed []byte) (items []T, err error) {
	unzip, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unzip).Decode(&items)
	}
	return items, err
}
