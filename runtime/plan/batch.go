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
func Pack(changes []Change) Batch {
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_ = json.NewEncoder(zip).Encode(changes)               // plain data to memory cannot fail
	_ = zip.Close()
	return bytes.Clone(packed.Bytes())
}

// Changes returns what the batch holds.
func (b Batch) Changes() (changes []Change, err error) {
	unzip, err := gzip.NewReader(bytes.NewReader(b))
	if err == nil {
		err = json.NewDecoder(unzip).Decode(&changes)
	}
	return changes, err
}
