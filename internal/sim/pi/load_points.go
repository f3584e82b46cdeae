package pi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const pointsForm = `{"Items": [{"Name": "TI-101", "PointType": "Float32"}, ...]}`

// readText reads UTF-8, or what a byte order mark announces.
func readText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator)))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", lineAt(text, len(text)))
	}
	return text, err
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// LoadPoints adds the points of a JSON file in the form of a dataservers/{id}/points
// reply, or of its bare Items. They keep their Ids, have no events, and do not
// compress unless they say so: a point may carry attributes such as "pointsource".
// On an error, the points before it stay.
func (s *Server) LoadPoints(r io.Reader) error {
	text, err := readText(r)
	if err != nil {
		return err
	}
	entries, err := splitPoints(text)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var withoutID []pointEntry
	for _, entry := range entries {
		if entry.point, err = s.archive.decodePoint(entry.raw); err == nil && entry.point.id == 0 {
			withoutID = append(withoutID, entry)
		} else if err := s.archive.addEntry(text, entry, err); err != nil {
			return err
		}
	}
	// These come last, so that they take no Id that a later line asks for.
	for _, entry := range withoutID {
		if err := s.archive.addEntry(text, entry, nil); err != nil {
			return err
		}
	}
	return nil
}

type pointEntry struct {
	raw    json.RawMessage
	offset int
	point  *point
}

func (a *archive) addEntry(text []byte, entry pointEntry, err error) error {
	if err == nil {
		err = a.add(entry.point)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", lineAt(text, entry.offset), err)
	}
	return nil
}

// splitPoints returns each point's JSON with its place in the file.
func splitPoints(text []byte) ([]pointEntry, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON (%w): the form is %s", lineAt(text, int(syntax.Offset)), syntax, pointsForm)
	}
	d := json.NewDecoder(bytes.NewReader(text))
	token, err := d.Token()
	if token == json.Delim('{') {
		for err == nil && d.More() {
			token, err = d.Token()
			if key, _ := token.(string); strings.EqualFold(key, "Items") {
				token, err = d.Token()
				break
			}
			err = errors.Join(err, d.Decode(new(json.RawMessage)))
		}
	}
	if err != nil || token != json.Delim('[') {
		return nil, fmt.Errorf("the file holds no list of points: the form is %s", pointsForm)
	}
	var entries []pointEntry
	for d.More() {
		var raw json.RawMessage
		if err := d.Decode(&raw); err != nil {
			return nil, err
		}
		entries = append(entries, pointEntry{raw: raw, offset: int(d.InputOffset()) - len(raw)})
	}
	return entries, nil
}

func (a *archive) decodePoint(raw json.RawMessage) (*point, error) {
	d := json.NewDecoder(bytes.NewReader(raw))
	if token, _ := d.Token(); token != json.Delim('{') {
		return nil, fmt.Errorf("%s is not a point: the form is %s", raw, pointsForm)
	}
	p := defaultPoint()
	p.class, p.compressing = classClassic, false
	var setName string
	targets := p.creatable(&setName)
	targets["Id"], targets["Zero"], targets["Span"] = &p.id, &p.zero, &p.span

	var seen []string
	for d.More() {
		token, err := d.Token()
		var value json.RawMessage
		if err := errors.Join(err, d.Decode(&value)); err != nil {
			return nil, err
		}
		key := strings.TrimSpace(token.(string))
		if slices.Contains(seen, strings.ToLower(key)) {
			return nil, fmt.Errorf("a point has %q twice: keep one", key)
		}
		seen = append(seen, strings.ToLower(key))
		if err := p.load(targets, key, value); err != nil {
			return nil, err
		}
	}
	var err error
	p.set, err = a.ensureSet(setName)
	return &p, err
}

// load sets one field or attribute of a point from a file.
func (p *point) load(targets map[string]any, key string, value json.RawMessage) error {
	is := func(name string) bool { return strings.EqualFold(name, key) }
	// These name the server that the list came from.
	if is("WebId") || is("Path") || is("Links") || string(value) == "null" {
		return nil
	}
	for name, target := range targets {
		if is(name) {
			// Data frame libraries write whole numbers as 1.0.
			if json.Unmarshal(bytes.TrimSuffix(value, []byte(".0")), target) != nil {
				return fmt.Errorf("%s cannot be %s: write %s", name, value, describeTarget(target))
			}
			return nil
		}
	}
	if attr, ok := attributeNamed(key); ok {
		return attr.setJSON(p, value)
	}
	return fmt.Errorf("%q is neither a field of a point nor a point attribute: correct or remove it", key)
}

func describeTarget(target any) string {
	switch target.(type) {
	case *string:
		return "text in quotes"
	case *bool:
		return "true or false, without quotes"
	case *float64:
		return "a number, without quotes"
	default:
		return "a whole number, without quotes"
	}
}
