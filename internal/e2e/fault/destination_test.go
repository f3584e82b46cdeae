package fault

import (
	"net/http"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// destination is all that the test knows of one kind of destination. It shares no code with the connector.
type destination interface {
	host() *plant.Host
	endpoint() api.Endpoint
	// writes reports whether a request stores values, and withdraws whether it deletes some.
	writes(*http.Request) bool
	withdraws(*http.Request) bool
	// faults are those that only this kind has.
	faults() []fault
	// read returns what the destination's own API gives for a source tag, oldest first.
	read(point pi.Point) []record
	// expect returns what read should give for the source's events.
	expect(point pi.Point, events []pi.Event) []record
}

// record is a value with its quality, as a destination holds it.
type record struct {
	at      time.Time
	content string
}
