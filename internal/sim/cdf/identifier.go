package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

const (
	maxInternalID       = 1<<53 - 1
	maxExternalIDLength = 255
)

// identifier names an object by exactly one of its fields.
type identifier struct {
	ID         *int64      `json:"id,omitempty"`
	ExternalID *string     `json:"externalId,omitempty"`
	InstanceID *instanceID `json:"instanceId,omitempty"`
}

type instanceID struct {
	Space      string `json:"space"`
	ExternalID string `json:"externalId"`
}

// identity is promoted to every request item that embeds an identifier.
func (i identifier) identity() identifier { return i }

func identifiers[T interface{ identity() identifier }](list []T) []identifier {
	ids := make([]identifier, len(list))
	for i, item := range list {
		ids[i] = item.identity()
	}
	return ids
}

func (i identifier) validate() error {
	if countTrue(i.ID != nil, i.ExternalID != nil, i.InstanceID != nil) != 1 {
		return errors.New("an item needs exactly one of id, externalId and instanceId")
	}
	if i.InstanceID != nil {
		return cmp.Or(checkFilled("space", &i.InstanceID.Space, 43), checkFilled("externalId", &i.InstanceID.ExternalID, maxExternalIDLength))
	}
	return cmp.Or(checkInternalID("id", i.ID), checkLength("externalId", i.ExternalID, maxExternalIDLength))
}

func checkInternalID(field string, id *int64) error {
	if id != nil && (*id < 1 || *id > maxInternalID) {
		return fmt.Errorf("%s must be between 1 and %d", field, int64(maxInternalID))
	}
	return nil
}

func countTrue(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// lookupKey is equal for identifiers that the project cannot tell apart.
type lookupKey struct {
	id         int64
	externalID string
	instanceID instanceID
}

func (p *project) key(i identifier) lookupKey {
	key := lookupKey{orElse(0, i.ID), orElse("", i.ExternalID), orElse(instanceID{}, i.InstanceID)}
	if p.quirks[externalIDsIgnoreCase] {
		key.externalID = strings.ToLower(key.externalID)
	}
	return key
}

func (p *project) splitRepeats(ids []identifier) (distinct, repeats []identifier) {
	seen := make(map[lookupKey]bool, len(ids))
	distinct = make([]identifier, 0, len(ids))
	for _, id := range ids {
		if key := p.key(id); seen[key] {
			repeats = append(repeats, id)
		} else {
			seen[key] = true
			distinct = append(distinct, id)
		}
	}
	return distinct, repeats
}
