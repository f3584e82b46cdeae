package work

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

func TestOnlyANodeThatHasGoneIsToBeStartedAgain(t *testing.T) {
	for rule, test := range map[string]struct {
		node store.Node
		says string
	}{
		"one that is joining is waited for": {store.Node{Lost: true}, "waits for a to join"},
		"one that is silent":                {store.Node{Lost: true, Silence: store.QuietAfter}, "start a again"},
		"one that is leaving":               {store.Node{Lost: true, Leaving: true}, "start a again"},
	} {
		test.node.Name = "a"
		if ready, err := (Crew{Nodes: []store.Node{test.node}}).Ready(nil); len(ready) > 0 || err == nil || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%s: Ready = %v, %v; want none and %q", rule, ready, err, test.says)
		}
	}
}
