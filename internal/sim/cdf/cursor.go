package cdf

import (
	"encoding/base64"
	"encoding/binary"
)

// encodeCursor hides a position. The scope ties it to what was being read.
func encodeCursor(scope, position int64) string {
	raw := binary.BigEndian.AppendUint64(nil, uint64(scope))
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(raw, uint64(position)))
}

// decodeCursor returns the position to resume from, which is at least start.
func decodeCursor(cursor *string, scope, start int64) (int64, error) {
	if cursor == nil {
		return start, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(*cursor)
	if err != nil || len(raw) != 16 || int64(binary.BigEndian.Uint64(raw)) != scope {
		return 0, badRequest("Invalid cursor %q", *cursor)
	}
	return max(start, int64(binary.BigEndian.Uint64(raw[8:]))), nil
}
