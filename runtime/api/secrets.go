package api

import (
	"maps"
	"slices"
	"strings"
)

// A Kerberos login has one of these two secrets. The settings cannot say which, as
// both are write-only, so the stored secrets hold an entry for each and one is empty.
const (
	kerberosPassword = "pi.kerberos.password_wo"
	kerberosKeytab   = "pi.kerberos.keytab_wo"
)

var alternatives = map[string]string{kerberosPassword: kerberosKeytab, kerberosKeytab: kerberosPassword}

// has reports whether a secret, or its alternative, is given.
func (s Secrets) has(path string) bool { return s[path] != "" || s[alternatives[path]] != "" }

// Completed returns the secrets with those that are not given taken from kept, and the paths of those that neither has.
func (s Secrets) Completed(kept Secrets) (whole Secrets, missing []Path) {
	whole = maps.Clone(s)
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if s.has(path) {
			continue
		}
		if whole[path] = kept[path]; !kept.has(path) && path != kerberosKeytab {
			missing = append(missing, strings.Split(path, "."))
		}
	}
	return whole, missing
}
