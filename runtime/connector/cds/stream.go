package cds

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

const (
	// unreadable is the Type of a stream that the client has no right to. It fits no tag.
	unreadable = "(unreadable)"
	// discreteProperty tells Vet that a stream's type fixes its interpolation.
	discreteProperty = "(discrete)"
)

// stream holds all that a PUT may change, since it may clear what it is not given.
// For the same reason, what is empty is sent all the same.
type stream struct {
	ID                string `json:"Id"`
	TypeID            string `json:"TypeId"`
	Name, Description string
	InterpolationMode *enum
	ExtrapolationMode any `json:",omitzero"`
	Indexes           any `json:",omitzero"`
	PropertyOverrides []override
}

// override is kept whole, whatever fields it has.
type override map[string]any

const overridden = "SdsTypePropertyId"

// valueOverride returns the position of the value's override, or -1.
func (s *stream) valueOverride() int {
	return slices.IndexFunc(s.PropertyOverrides, func(o override) bool {
		id, _ := o[overridden].(string)
		return strings.EqualFold(id, value)
	})
}

func (s *stream) unit() (unit string) {
	if i := s.valueOverride(); i >= 0 {
		unit, _ = s.PropertyOverrides[i]["Uom"].(string)
	}
	return unit
}

// set reports whether name is a property of the stream itself.
func (s *stream) set(name, text string) bool {
	switch name {
	case api.CDSName:
		s.Name = text
	case api.CDSDescription:
		s.Description = text
	case api.CDSStep:
		if s.InterpolationMode = new(continuous); text == "true" {
			*s.InterpolationMode = stepwise
		}
	case api.CDSUom:
		s.setUnit(text)
	default:
		return false
	}
	return true
}

func (s *stream) setUnit(unit string) {
	switch i := s.valueOverride(); {
	case i < 0 && unit != "":
		s.PropertyOverrides = append(s.PropertyOverrides, override{overridden: value, "Uom": unit})
	case i >= 0 && unit != "":
		s.PropertyOverrides[i]["Uom"] = unit
	case i >= 0:
		delete(s.PropertyOverrides[i], "Uom")
	}
}

// existing leaves out the metadata.
func (s *stream) existing(of *sdsType, layoutName string) *plan.Existing {
	mode := api.Or(s.InterpolationMode, of.InterpolationMode)
	e := &plan.Existing{ID: s.ID, Key: s.ID, Type: layoutName, Properties: map[string]string{
		api.CDSStep: strconv.FormatBool(mode >= stepwise && mode <= discrete),
	}}
	for name, text := range map[string]string{api.CDSName: s.Name, api.CDSDescription: s.Description, api.CDSUom: s.unit()} {
		if text != "" {
			e.Properties[name] = text
		}
	}
	if of.InterpolationMode == discrete {
		e.Properties[discreteProperty] = "true"
	}
	return e
}
