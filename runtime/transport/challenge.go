package transport

import (
	"regexp"
	"strings"
)

var (
	quoted = regexp.MustCompile(`"(?:\\.|[^"\\])*"`)
	// challengeStart tells a scheme from a parameter, as commas separate both.
	challengeStart = regexp.MustCompile(`^\s*([^\s=]+)(?:\s*$|\s+[^=\s])`)
)

// offeredSchemes names the login schemes in challenges, of which a header can hold several.
func (s secrets) offeredSchemes(who string, challenges []string) string {
	var schemes []string
	for part := range strings.SplitSeq(quoted.ReplaceAllString(s.hide(strings.Join(challenges, ",")), `""`), ",") {
		if match := challengeStart.FindStringSubmatch(part); match != nil {
			schemes = append(schemes, match[1])
		}
	}
	if schemes == nil {
		return ""
	}
	return "; " + who + " offers " + strings.Join(schemes, ", ")
}
