package pi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const searchValue = `"(?:\\.|""|[^"\\])*"|'(?:\\.|''|[^'\\])*'|(?:\\.|[^\s()"'\\])+`

var (
	// searchToken matches a parenthesis, or a value with an optional attribute and operator.
	searchToken = regexp.MustCompile(`^\s*(?:([()])|(?:(\w+)\s*:(<>|<=|>=|=|<|>|)\s*)?(` + searchValue + `))`)
	// searchEscape matches the escapes that mean nothing to a mask.
	searchEscape = regexp.MustCompile(`\\([^*?\[\]\\])|(\\.)`)

	searchAliases = map[string]string{"name": "tag", "datatype": "pointtype", "pointclass": "ptclassname", "description": "descriptor"}
)

// search is a parsed points/search query: groups of terms joined by AND, themselves joined by OR.
type search struct {
	archive        *archive
	descriptorsToo bool
	groups         [][]searchTerm
	// onValues says that the result changes with every snapshot.
	onValues bool
}

type searchTerm struct {
	attribute string
	match     func(*point) bool
}

func (s *search) match(p *point) bool {
	return slices.ContainsFunc(s.groups, func(group []searchTerm) bool {
		return !slices.ContainsFunc(group, func(t searchTerm) bool { return !t.match(p) })
	})
}

func (a *archive) parseSearch(query string, descriptorsToo bool) (*search, error) {
	s := &search{archive: a, descriptorsToo: descriptorsToo, groups: make([][]searchTerm, 1)}
	invalid := func(why string) (*search, error) {
		return nil, badRequest("The query '%s' is not valid: %s.", query, why)
	}
	var open, closed, needsTerm bool
	for rest := strings.TrimSpace(query); rest != ""; {
		token := searchToken.FindStringSubmatch(rest)
		if token == nil {
			return invalid("a quote is not closed")
		}
		rest = rest[len(token[0]):]
		group := &s.groups[len(s.groups)-1]
		switch word := strings.ToUpper(strings.TrimSpace(token[0])); {
		case word == "(" && !open && len(*group) == 0:
			open, needsTerm = true, true
		case word == ")" && open && !needsTerm:
			open, closed = false, true
		case word == "OR" && !open && !needsTerm && len(*group) > 0:
			s.groups, closed, needsTerm = append(s.groups, nil), false, true
		case word == "AND" && !closed && !needsTerm && len(*group) > 0:
			needsTerm = true
		case closed || token[1] != "" || word == "OR" || word == "AND":
			return invalid("OR joins groups of terms, and parentheses go only round a whole group")
		default:
			term, err := s.parseTerm(strings.ToLower(token[2]), cmp.Or(token[3], "="), unquote(token[4]))
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(*group, func(t searchTerm) bool { return t.attribute == term.attribute }) {
				return invalid("'" + term.attribute + "' appears twice in a group")
			}
			*group, needsTerm = append(*group, term), false
		}
	}
	switch {
	case open || needsTerm:
		return invalid("it ends too early")
	case s.onValues && len(s.groups) > 1:
		return invalid("value filters cannot be used with OR")
	}
	return s, nil
}

func unquote(value string) string {
	if quote := value[:1]; quote == `"` || quote == "'" {
		value = strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
	}
	return searchEscape.ReplaceAllString(value, "$1$2")
}

func (s *search) parseTerm(name, operator, value string) (searchTerm, error) {
	if name == "" && s.archive.quirks.has(searchAppendsStar) {
		value += "*"
	}
	name = cmp.Or(searchAliases[name], name, "tag")
	attr, ok := attributeNamed(name)
	if !ok {
		if attr, ok = s.archive.valueFilter(name); !ok {
			return searchTerm{}, badRequest("The query names the unknown attribute '%s'.", name)
		}
		s.onValues = true
	}
	if attr.classicOnly && s.archive.quirks.has(searchNeedsBaseAttributes) {
		return searchTerm{}, badRequest("Not every point has the attribute '%s'.", name)
	}
	test, err := s.archive.comparison(operator, value)
	return searchTerm{name, func(p *point) bool {
		if !attr.appliesTo(p) {
			return s.archive.quirks.has(searchPassesBasePoints)
		}
		return test(attr.get(p)) || name == "tag" && s.descriptorsToo && test(p.descriptor)
	}}, err
}

// valueFilter presents a part of the snapshot as an attribute.
func (a *archive) valueFilter(name string) (attribute, bool) {
	read, ok := map[string]func(*point, event) any{
		"timestamp":    func(_ *point, e event) any { return e.at },
		"isgood":       func(_ *point, e event) any { return e.good() },
		"substituted":  func(_ *point, e event) any { return e.substituted },
		"questionable": func(_ *point, e event) any { return e.questionable },
		"annotated":    func(*point, event) any { return false },
		"value":        a.plainValue,
	}[name]
	return readOnly(name, func(p *point) any { return read(p, a.timeline(p, a.now()).last()) }), ok
}

// comparison returns a test of attribute values against the text of a term.
func (a *archive) comparison(operator, text string) (func(any) bool, error) {
	matches, err := a.compileMask(text)
	number, notNumber := parseNumber(strings.NewReplacer("true", "1", "false", "0").Replace(strings.ToLower(text)))
	moment, notTime := a.parseTime(text, a.localNow())
	holds := func(order int) bool { return strings.ContainsRune(operator, rune("<=>"[order+1])) }

	var test func(any) bool
	test = func(v any) bool {
		switch v := v.(type) {
		case string:
			if text != "" && (operator == "=" || operator == "<>") {
				return matches(v) == (operator == "=")
			}
			return holds(strings.Compare(strings.ToUpper(v), strings.ToUpper(text)))
		case SystemState:
			return test(string(v))
		case ticks:
			return notTime == nil && holds(cmp.Compare(v, moment))
		case float64:
			return notNumber == nil && holds(cmp.Compare(v, number))
		case int:
			return test(float64(v))
		default:
			return test(bit(v == true))
		}
	}
	return test, err
}
