package series

import "strings"

// Storable replaces NUL and invalid UTF-8, which servers send and databases refuse.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
