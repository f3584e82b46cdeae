package cdf

// status is an OPC UA status code. Its top two bits give the class.
type status uint32

const (
	good      status = 0
	uncertain status = 0x40000000
	bad       status = 0x80000000
)

// statusSymbols holds the codes that the simulator knows. CDF knows more of
// OPC UA's; like CDF, the simulator refuses a code that it does not know.
var statusSymbols = map[status]string{
	good:       "Good",
	0x00300000: "GoodClamped",
	0x00960000: "GoodLocalOverride",
	0x00DC0000: "GoodEdited",
	uncertain:  "Uncertain",
	0x40900000: "UncertainLastUsableValue",
	0x40910000: "UncertainSubstituteValue",
	0x40930000: "UncertainSensorNotAccurate",
	0x40940000: "UncertainEngineeringUnitsExceeded",
	bad:        "Bad",
	0x80050000: "BadCommunicationError",
	0x800A0000: "BadTimeout",
	0x800C0000: "BadShutdown",
	0x80310000: "BadNoCommunication",
	0x80320000: "BadWaitingForInitialData",
	0x803C0000: "BadOutOfRange",
	0x80890000: "BadConfigurationError",
	0x808A0000: "BadNotConnected",
	0x808B0000: "BadDeviceFailure",
	0x808C0000: "BadSensorFailure",
	0x808D0000: "BadOutOfService",
	0x809B0000: "BadNoData",
	0x809D0000: "BadDataLost",
}

var statusCodes = func() map[string]status {
	codes := make(map[string]status, len(statusSymbols))
	for code, symbol := range statusSymbols {
		codes[symbol] = code
	}
	return codes
}()

func (s status) class() status { return s & (bad | uncertain) }

// statusFields is a status as sent: by code, by symbol, by both or by neither.
type statusFields struct {
	code               int64
	hasCode, hasSymbol bool
	symbol             []byte
}

func (f statusFields) parse() (status, error) {
	code := status(f.code)
	if _, known := statusSymbols[code]; !known || int64(code) != f.code {
		return 0, badRequest("Invalid status code %d", f.code)
	}
	if !f.hasSymbol {
		return code, nil
	}
	named, known := statusCodes[string(f.symbol)]
	if !known {
		return 0, badRequest("Invalid status code symbol %q", f.symbol)
	}
	if f.hasCode && named != code {
		return 0, badRequest("Invalid status code %d for symbol %q", f.code, f.symbol)
	}
	return named, nil
}

// statusOptions are the flags with which a read treats status.
type statusOptions struct {
	IncludeStatus       bool  `json:"includeStatus"`
	IgnoreBadDataPoints *bool `json:"ignoreBadDataPoints"`
	TreatUncertainAsBad *bool `json:"treatUncertainAsBad"`
}

func (o *statusOptions) treatsAsBad(s status) bool {
	return s.class() == bad || s.class() == uncertain && orElse(true, o.TreatUncertainAsBad)
}

func (o *statusOptions) hides(s status) bool {
	return o.treatsAsBad(s) && orElse(true, o.IgnoreBadDataPoints)
}
