package pi

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Point is a point as the plant's administrator sees it.
type Point struct {
	// ID is the point id. 0 takes the next free one; that of a deleted point can be given again.
	ID               int32
	Name, Descriptor string
	// PointType is Float32 by default.
	PointType string
	// DigitalSetName is required for a Digital point. The set is made if it is new.
	DigitalSetName   string
	EngineeringUnits string
	// Step is always true for a new Digital point.
	Step, Future, Compressing bool
	// NoShutdown sets shutdown=0, so that a restart adds no event.
	NoShutdown bool
	// PointSource is Lab by default.
	PointSource, InstrumentTag, ExDesc string
	// Created is the creationdate, by default now.
	Created time.Time
}

// Event is a value at a time.
type Event struct {
	Time time.Time
	// Value is a float64, an int, a [SystemState], or a string: text or the name of a digital state.
	Value                     any
	Questionable, Substituted bool
	// Bad makes an ordinary value read as Good:false.
	Bad bool
}

// SystemState is the name of a state in the SYSTEM set, such as "Bad Input".
type SystemState string

// AddPoint adds a point of class classic, with no events.
func (s *Server) AddPoint(spec Point) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := defaultPoint()
	p.id, p.class, p.future, p.created = spec.ID, classClassic, spec.Future, s.archive.creationTime()
	p.changed = p.created
	err := s.archive.define(&p, spec)
	if err == nil {
		err = s.archive.add(&p)
	}
	if err != nil {
		return fmt.Errorf("add point %q: %w", spec.Name, err)
	}
	return nil
}

// define gives p all of spec that can change after creation.
func (a *archive) define(p *point, spec Point) error {
	set, err := a.ensureSet(spec.DigitalSetName)
	if err != nil {
		return err
	}
	p.name, p.descriptor, p.units = spec.Name, spec.Descriptor, spec.EngineeringUnits
	p.pointType, p.source = cmp.Or(spec.PointType, p.pointType), cmp.Or(spec.PointSource, p.source)
	p.step, p.compressing = spec.Step, spec.Compressing
	if set == nil && p.set != nil {
		p.zero, p.span = 0, defaultPoint().span
	}
	p.useSet(set)
	if spec.InstrumentTag != instrumentTag.get(p) {
		instrumentTag.set(p, spec.InstrumentTag)
	}
	if spec.ExDesc != exDesc.get(p) {
		exDesc.set(p, spec.ExDesc)
	}
	if spec.NoShutdown == shutdown.get(p) {
		shutdown.set(p, !spec.NoShutdown)
	}
	if !spec.Created.IsZero() {
		p.created = ticksOf(spec.Created)
	}
	return nil
}

func (p *point) spec() Point {
	return Point{
		ID: p.id, Name: p.name, Descriptor: p.descriptor, PointType: p.pointType, DigitalSetName: p.setName(),
		EngineeringUnits: p.units, Step: p.step, Future: p.future, Compressing: p.compressing, PointSource: p.source,
		InstrumentTag: instrumentTag.get(p).(string), ExDesc: exDesc.get(p).(string), Created: p.created.time(),
		NoShutdown: !shutdown.get(p).(bool),
	}
}

// withPoint runs a change on the named point.
func (s *Server) withPoint(action, name string, change func(*point) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := errors.New("there is no such point")
	if p := s.archive.pointNamed(name); p != nil {
		err = change(p)
	}
	if err != nil {
		return fmt.Errorf("%s point %q: %w", action, name, err)
	}
	return nil
}

// EditPoint changes anything but a point's ID and Future. Its events stay as
// they are. The edit function must not call the server.
func (s *Server) EditPoint(name string, edit func(*Point)) error {
	return s.withPoint("edit", name, func(p *point) error {
		spec := p.spec()
		edit(&spec)
		if spec.ID != p.id || spec.Future != p.future {
			return errors.New("its ID and Future are fixed at creation")
		}
		return s.archive.edit(p, func(p *point) error { return s.archive.define(p, spec) })
	})
}

// DeletePoint deletes a point and its history.
func (s *Server) DeletePoint(name string) error {
	return s.withPoint("delete", name, func(p *point) error {
		s.archive.delete(p)
		return nil
	})
}

// Insert puts events straight into the archive, on its time grid and after any
// with the same time. Unknown digital and system states are added to their set.
// Only a Future point takes times more than ten minutes ahead.
func (s *Server) Insert(name string, events ...Event) error {
	return s.writeEvents("insert into", name, optionInsertNoCompression, events)
}

// Snapshot sends an event as an interface does: through compression, if the point compresses.
func (s *Server) Snapshot(name string, e Event) error {
	return s.writeEvents("send a snapshot to", name, optionInsert, []Event{e})
}

// Replace overwrites an event at each time and marks it Substituted, or adds one where there is none.
func (s *Server) Replace(name string, events ...Event) error {
	return s.writeEvents("replace in", name, optionReplace, events)
}

// Remove deletes one event at each time. Among twins it prefers the one with the same value.
func (s *Server) Remove(name string, events ...Event) error {
	return s.writeEvents("remove from", name, optionRemove, events)
}

func (s *Server) writeEvents(action, name, option string, events []Event) error {
	return s.withPoint(action, name, func(p *point) error {
		for _, given := range events {
			e, err := noValue, error(nil)
			if given.Value != nil || option != optionRemove {
				e, err = s.archive.fromPlain(p, given.Value)
			}
			if err != nil {
				return err
			}
			e.at, e.bad, e.questionable, e.substituted = ticksOf(given.Time), given.Bad, given.Questionable, given.Substituted
			if err := s.archive.write(p, p.scaled(e), option); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *archive) fromPlain(p *point, value any) (event, error) {
	switch v := value.(type) {
	case float64:
		return a.fromNumber(p, v)
	case int:
		return a.fromNumber(p, float64(v))
	case SystemState:
		code, err := a.system.ensureState(string(v))
		return systemEvent(0, code), err
	case string:
		if p.pointType != typeDigital {
			return a.fromText(p, v)
		}
		code, err := p.set.ensureState(v)
		return event{kind: kindDigital, number: float64(code)}, err
	}
	return event{}, fmt.Errorf("a value must be a float64, an int, a string or a SystemState, not %T", value)
}

func (a *archive) plainValue(p *point, e event) any {
	switch code := int(e.number); e.kind {
	case kindInteger:
		return code
	case kindDigital:
		return p.set.stateName(code)
	case kindSystem:
		return SystemState(a.system.stateName(code))
	case kindText:
		return a.texts[code]
	default:
		return e.number
	}
}

// Events returns a point's stored events, oldest first, with the snapshot.
// Float32 values come widened. An unknown or generated point has none.
func (s *Server) Events(name string) []Event {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p := s.archive.pointNamed(name)
	if p == nil {
		return nil
	}
	var events []Event
	for _, e := range p.history.events {
		events = append(events, Event{
			Time: e.at.time(), Value: s.archive.plainValue(p, e), Questionable: e.questionable, Substituted: e.substituted, Bad: e.bad,
		})
	}
	return events
}
