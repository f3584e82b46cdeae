package nodesdk

import (
	"encoding/json"
	"strconv"
	"testing"
)

// Series is a CDF time series with all its datapoints, oldest first.
type Series struct {
	ExternalID  string
	Name        string
	Description string
	Unit        string
	IsString    bool
	IsStep      bool
	Metadata    map[string]string
	Datapoints  []Datapoint
}

// Datapoint is one value of a Series.
type Datapoint struct {
	Timestamp int64  // milliseconds since 1970
	Value     any    // float64, string, or nil for a Bad point without a value
	Status    uint32 // an OPC UA status code
}

// ReadBack returns all that a project holds, sorted by external id, as
// Cognite's client sees it. It logs in at baseURL/token, with CDF_CLIENT_ID
// and CDF_CLIENT_SECRET where they are set.
func ReadBack(t testing.TB, baseURL, project string) []Series {
	t.Helper()
	var all []Series
	if err := json.Unmarshal(Run(t, "readback.mjs", baseURL, project), &all); err != nil {
		t.Fatalf("decode what was read back: %v", err)
	}
	for _, series := range all {
		for i, point := range series.Datapoints {
			// JSON carries NaN and the infinities as text.
			if text, ok := point.Value.(string); ok && !series.IsString {
				number, err := strconv.ParseFloat(text, 64)
				if err != nil {
					t.Fatalf("numeric series %q holds %q", series.ExternalID, text)
				}
				series.Datapoints[i].Value = number
			}
		}
	}
	return all
}
