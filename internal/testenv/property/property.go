// Package property makes a test package's rapid properties repeatable.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// These are only defaults: -rapid.seed=0 and -rapid.checks search further.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check is rapid.Check with a fixed seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
