package pi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Codes of the system states that the server itself uses.
const (
	stateNoData     = 248
	stateUnderRange = 251
	stateOverRange  = 252
	statePtCreated  = 253
	stateShutdown   = 254
	stateBad        = 307
)

// stateSet is a digital set. A nil set has no states.
type stateSet struct {
	// number is the set's internal number, which its points show as their Zero.
	number int
	name   string
	// states is indexed by code. Only SYSTEM has gaps.
	states []string
}

func systemSet() *stateSet {
	return &stateSet{name: "SYSTEM", states: []string{
		238: "Scan Off", 240: "Configure", 246: "I/O Timeout", stateNoData: "No Data", 249: "Calc Failed",
		stateUnderRange: "Under Range", stateOverRange: "Over Range", statePtCreated: "Pt Created", stateShutdown: "Shutdown",
		255: "Bad Input", stateBad: "Bad", 311: "Intf Shut", 312: "Out of Serv", 313: "Comm Fail", 314: "Not Connect",
	}}
}

func (s *stateSet) code(name string) (int, bool) {
	if s == nil || name == "" {
		return 0, false
	}
	code := slices.IndexFunc(s.states, func(state string) bool { return state != "" && strings.EqualFold(state, name) })
	return code, code >= 0
}

func (s *stateSet) has(code int) bool {
	return s != nil && code >= 0 && code < len(s.states) && s.states[code] != ""
}

// stateName also names a code that has lost its state, as PI does.
func (s *stateSet) stateName(code int) string {
	if !s.has(code) {
		return "?" + strconv.Itoa(code)
	}
	return s.states[code]
}

// setState names a code, which must be in use or the next free one.
func (s *stateSet) setState(code int, name string) error {
	switch other, taken := s.code(name); {
	case strings.TrimSpace(name) == "":
		return fmt.Errorf("a state of digital set %q needs a name", s.name)
	case taken && other != code:
		return fmt.Errorf("digital set %q already has the state %q", s.name, name)
	case code == len(s.states):
		s.states = append(s.states, name)
	default:
		s.states[code] = name
	}
	return nil
}

// ensureState returns a state's code, adding the state if it is new.
func (s *stateSet) ensureState(name string) (int, error) {
	if code, ok := s.code(name); ok {
		return code, nil
	}
	code := len(s.states)
	return code, s.setState(code, name)
}

func (a *archive) setNamed(name string) *stateSet {
	return a.findSet(func(s *stateSet) bool { return strings.EqualFold(s.name, name) })
}

func (a *archive) findSet(match func(*stateSet) bool) *stateSet {
	if i := slices.IndexFunc(a.sets, match); i >= 0 {
		return a.sets[i]
	}
	return nil
}

// nameSet gives a set a name that no other has.
func (a *archive) nameSet(set *stateSet, name string) error {
	if err := checkName(name); err != nil {
		return fmt.Errorf("name a digital set: %w", err)
	}
	if other := a.setNamed(name); other != nil && other != set {
		return fmt.Errorf("digital set %q already exists", other.name)
	}
	set.name = name
	return nil
}

func (a *archive) addSet(name string) (*stateSet, error) {
	set := &stateSet{number: a.lastSetNumber + 1}
	if err := a.nameSet(set, name); err != nil {
		return nil, err
	}
	a.sets, a.lastSetNumber = append(a.sets, set), set.number
	return set, nil
}

// ensureSet returns the named set, adding it if it is new, and nil for no name.
func (a *archive) ensureSet(name string) (*stateSet, error) {
	if set := a.setNamed(name); set != nil || name == "" {
		return set, nil
	}
	return a.addSet(name)
}

func (a *archive) deleteSet(set *stateSet) error {
	if set == a.system {
		return fmt.Errorf("digital set %q cannot be deleted", set.name)
	}
	for _, p := range a.byID {
		if p.set == set {
			return fmt.Errorf("digital set %q is in use by point %q", set.name, p.name)
		}
	}
	a.sets = slices.DeleteFunc(a.sets, func(s *stateSet) bool { return s == set })
	return nil
}
