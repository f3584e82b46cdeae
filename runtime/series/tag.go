package series

import (
	"strconv"
	"strings"
)

// Type is a PI point type.
type Type string

// The point types.
const (
	Float16   Type = "Float16"
	Float32   Type = "Float32"
	Float64   Type = "Float64"
	Int16     Type = "Int16"
	Int32     Type = "Int32"
	Digital   Type = "Digital"
	String    Type = "String"
	Timestamp Type = "Timestamp"
	Blob      Type = "Blob"
)

// Textual reports whether values of the type are free text.
func (t Type) Textual() bool { return t == String || t == Blob }

// Archive identifies a PI Data Archive, and tells its time.
type Archive struct {
	GUID string
	Name string
	Now  Time
}

// TagID identifies a source tag through renames: "<archive GUID>/<point id>".
// It is also the mark that a destination tag carries.
type TagID string

// NewTagID returns the id of a point.
func NewTagID(archiveGUID string, point int32) TagID {
	return TagID(strings.ToLower(archiveGUID) + "/" + strconv.Itoa(int(point)))
}

// Parts splits an id. It reports false for text that is not one.
func (id TagID) Parts() (archiveGUID string, point int32, ok bool) {
	archiveGUID, number, _ := strings.Cut(string(id), "/")
	n, err := strconv.ParseInt(number, 10, 32)
	return archiveGUID, int32(n), err == nil
}

// In reports whether the tag belongs to the archive.
func (id TagID) In(a Archive) bool {
	guid, _, ok := id.Parts()
	return ok && strings.EqualFold(guid, a.GUID)
}

// Tag is the definition of a source tag.
type Tag struct {
	ID            TagID
	Name          string
	Server        string
	Description   string
	Unit          string
	Class         string
	Type          Type
	Zero, Span    float64
	Step          bool
	Future        bool
	DisplayDigits int8
	DigitalSet    string
	// Attributes holds the point attributes that a mapping uses, by their names in lower case.
	Attributes map[string]string
	// States is the digital set, loaded only where a mapping uses it.
	States []DigitalState
	// Usage is set if a query by asset found the tag.
	Usage *Usage
}

// DigitalState is one state of a digital set.
type DigitalState struct {
	Code int
	Name string
}

// Fold returns the form in which names that differ only in case are equal, as in PI.
func Fold(name string) string { return strings.ToUpper(name) }
