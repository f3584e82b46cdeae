package cds

import (
	"regexp"
	"slices"
	"strings"
)

// fields is the text of an object that a search covers.
type (
	fields []field
	field  struct{ name, text string }
)

func (f fields) get(name string) string {
	return f[slices.IndexFunc(f, func(f field) bool { return strings.EqualFold(f.name, name) })].text
}

// A search reports whether it finds an object.
type search func(fields) bool

const (
	bareWord    = `(?:\\.|[^\s\\"():/|])+`
	quotedWords = `\*?"(?:\\.|[^\\"])*"\*?`
)

var (
	// lexeme is a bracket, or a term with its field.
	lexeme = regexp.MustCompile(`^\s*(?:([()])|(?:(` + bareWord + `):)?(` + quotedWords + `|` + bareWord + `))`)
	// tokenEnd is a space, or punctuation and then a space.
	tokenEnd = regexp.MustCompile(`\pP?\s+`)
	escaped  = regexp.MustCompile(`\\.|.`)
)

// searchParser holds the lexemes that are left, each as its bracket, field and term.
type searchParser struct {
	rest      [][3]string
	malformed bool
}

func parseSearch(query string) (search, error) {
	var p searchParser
	for rest := query; rest != "" && !p.malformed; {
		m := lexeme.FindStringSubmatch(rest)
		if p.malformed = m == nil; m != nil {
			p.rest, rest = append(p.rest, [3]string(m[1:])), rest[len(m[0]):]
		}
	}
	finds := p.alternatives()
	if p.malformed || len(p.rest) > 0 {
		return nil, badRequest("The query %q is malformed.", query)
	}
	return finds, nil
}

func (p *searchParser) at(word string) bool {
	return len(p.rest) > 0 && (p.rest[0][0] == word || p.rest[0] == [3]string{2: word})
}

func (p *searchParser) take(word string) bool {
	found := p.at(word)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

// alternatives takes a bare space for OR.
func (p *searchParser) alternatives() search {
	parts := []search{p.conjunction()}
	for len(p.rest) > 0 && !p.at(")") && !p.malformed {
		p.take("OR")
		parts = append(parts, p.conjunction())
	}
	return func(f fields) bool { return slices.ContainsFunc(parts, func(s search) bool { return s(f) }) }
}

func (p *searchParser) conjunction() search {
	parts := []search{p.operand()}
	for !p.malformed && (p.take("AND") || p.at("NOT")) {
		parts = append(parts, p.operand())
	}
	return func(f fields) bool { return !slices.ContainsFunc(parts, func(s search) bool { return !s(f) }) }
}

func (p *searchParser) operand() search {
	switch {
	case p.take("NOT"):
		inner := p.operand()
		return func(f fields) bool { return !inner(f) }
	case p.take("("):
		inner := p.alternatives()
		p.malformed = !p.take(")") || p.malformed
		return inner
	case len(p.rest) == 0 || p.at(")") || p.at("AND") || p.at("OR"):
		p.malformed = true
		return nil
	}
	name, matches := p.rest[0][1], p.term(p.rest[0][2])
	p.rest = p.rest[1:]
	return func(all fields) bool {
		return slices.ContainsFunc(all, func(f field) bool { return (name == "" || strings.EqualFold(f.name, name)) && matches(f.text) })
	}
}

// term matches a whole field if it is quoted, and otherwise any of its tokens.
func (p *searchParser) term(text string) func(string) bool {
	var pattern strings.Builder
	inQuotes, quoted, stars := false, false, 0
	for _, piece := range escaped.FindAllString(text, -1) {
		switch {
		case piece == `"`:
			inQuotes, quoted = !inQuotes, true
		case piece == "*" && !inQuotes:
			stars++
			pattern.WriteString(".*")
		default:
			pattern.WriteString(regexp.QuoteMeta(strings.TrimPrefix(piece, `\`)))
		}
	}
	re, err := regexp.Compile(`(?is)^` + pattern.String() + `$`)
	if err != nil || stars > 2 || (stars == 2 && (text[0] != '*' || text[len(text)-1] != '*')) {
		p.malformed = true
		return nil
	}
	if quoted {
		return re.MatchString
	}
	return func(field string) bool { return slices.ContainsFunc(tokenEnd.Split(field, -1), re.MatchString) }
}
