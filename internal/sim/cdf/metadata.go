package cdf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxMetadataPairs    = 256
	maxMetadataKeyBytes = 128
)

// metadataLimits are those that differ by kind of object.
type metadataLimits struct {
	valueBytes, totalBytes int
}

func (l metadataLimits) check(metadata map[string]string) error {
	if len(metadata) > maxMetadataPairs {
		return fmt.Errorf("metadata must hold at most %d pairs", maxMetadataPairs)
	}
	total := 0
	for key, value := range metadata {
		if len(key) > maxMetadataKeyBytes {
			return fmt.Errorf("a metadata key must be at most %d bytes long", maxMetadataKeyBytes)
		}
		if len(value) > l.valueBytes {
			return fmt.Errorf("a metadata value must be at most %d bytes long", l.valueBytes)
		}
		total += len(key) + len(value)
	}
	if total > l.totalBytes {
		return fmt.Errorf("metadata keys and values must total at most %d bytes", l.totalBytes)
	}
	return nil
}

// storedMetadata returns a copy of metadata under its stored keys.
func (q quirkSet) storedMetadata(metadata map[string]string) map[string]string {
	stored := make(map[string]string, len(metadata))
	// Sorted, so that the same one of two colliding keys always wins.
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		stored[q.storedKey(key)] = metadata[key]
	}
	return stored
}

func (q quirkSet) storedKey(key string) string {
	if q[metadataKeysLowercased] {
		return strings.ToLower(key)
	}
	return key
}
