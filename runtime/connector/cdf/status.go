package cdf

import "github.com/tagsync/terraform-provider-tagsync/runtime/series"

// CDF's status codes are OPC UA's. The top two bits give the class.
const (
	statusGood                 = 0
	statusGoodEdited           = 0x00DC0000
	statusUncertain            = 0x40000000
	statusUncertainSubstituted = 0x40910000
	statusBad                  = 0x80000000
)

// badCodes are the subcodes that stand for PI system states. A numeric series can keep no more of a state's name.
var badCodes = map[string]uint32{
	"BadCommunicationError":    0x80050000,
	"BadTimeout":               0x800A0000,
	"BadShutdown":              0x800C0000,
	"BadWaitingForInitialData": 0x80320000,
	"BadOutOfRange":            0x803C0000,
	"BadConfigurationError":    0x80890000,
	"BadNotConnected":          0x808A0000,
	"BadDeviceFailure":         0x808B0000,
	"BadSensorFailure":         0x808C0000,
	"BadOutOfService":          0x808D0000,
	"BadNoData":                0x809B0000,
}

// stateSymbols is keyed by folded state name, since sites add states and codes vary. Other states are plain Bad.
var stateSymbols = map[string]string{
	"COMM FAIL":   "BadCommunicationError",
	"I/O TIMEOUT": "BadTimeout",
	"SHUTDOWN":    "BadShutdown",
	"INTF SHUT":   "BadShutdown",
	"PT CREATED":  "BadWaitingForInitialData",
	"UNDER RANGE": "BadOutOfRange",
	"OVER RANGE":  "BadOutOfRange",
	"CONFIGURE":   "BadConfigurationError",
	"NOT CONNECT": "BadNotConnected",
	"EQUIP FAIL":  "BadDeviceFailure",
	"BAD INPUT":   "BadSensorFailure",
	"SCAN OFF":    "BadOutOfService",
	"OUT OF SERV": "BadOutOfService",
	"NO DATA":     "BadNoData",
}

// statusOf returns the code of a fitted event.
func statusOf(v *series.Value) uint32 {
	switch {
	case v.Quality == series.Good:
		return statusGood
	case v.Kind == series.SystemState:
		return badCodes[v.Text]
	case v.Quality&series.Bad != 0:
		return statusBad
	case v.Quality == series.Questionable:
		return statusUncertain
	case v.Quality == series.Substituted:
		return statusGoodEdited
	default:
		return statusUncertainSubstituted
	}
}

// applyStatus is the reverse of statusOf. Of a code that tagsync never writes, the class is kept.
func applyStatus(v *series.Value, code uint32) {
	switch {
	case code >= statusBad:
		v.Quality = series.Bad
		for symbol, known := range badCodes {
			if code == known && v.Kind == series.Empty {
				v.Kind, v.Text = series.SystemState, symbol
			}
		}
	case code == statusUncertainSubstituted:
		v.Quality = series.Questionable | series.Substituted
	case code >= statusUncertain:
		v.Quality = series.Questionable
	case code == statusGoodEdited:
		v.Quality = series.Substituted
	}
}
