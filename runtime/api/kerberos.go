package api

import (
	"encoding/base64"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Kerberos is a login by SPNEGO, with a password or a keytab.
type Kerberos struct {
	Username string   `json:"username" doc:"The account's name without its domain, spelled as the domain has it, such as svc-tagsync."`
	Realm    string   `json:"realm" doc:"The account's realm, such as PLANT.EXAMPLE.COM: in Active Directory, the domain's DNS name. It is used in upper case."`
	Password *string  `json:"password_wo,omitzero" writeOnly:"true" doc:"The password. This or keytab_wo is needed on create and whenever the connection settings change; otherwise null for both keeps the stored one. A new value replaces whichever is stored. Default: none, or the stored one."`
	Keytab   *string  `json:"keytab_wo,omitzero" writeOnly:"true" doc:"The account's keytab in base64, usually from filebase64(), in place of password_wo. Default: none, or the stored one."`
	KDCs     []string `json:"kdcs,omitzero" doc:"The key distribution centres (domain controllers) to try in order, each as host or host:port. They are reached directly over TCP, by default on port 88. Default: those in the realm's DNS SRV records."`
	SPN      *string  `json:"spn,omitzero" doc:"The service principal name of PI Web API, without a realm. Default: HTTP/ followed by the host in url, whose DNS aliases are not resolved."`
}

func (k Kerberos) validate(p *Problems, at Path) {
	p.checkRequired(at.At("username"), k.Username)
	if strings.ContainsAny(k.Username, `\@`) {
		p.Add(at.At("username"), "give the name alone, and its domain in realm")
	}
	p.checkRequired(at.At("realm"), k.Realm)
	for i, address := range k.Addresses() {
		host, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/@ ") {
			p.Add(at.At("kdcs", strconv.Itoa(i)), `write this as a host, or as a host and port such as "dc1.example.com:88"`)
		}
	}
	if k.SPN != nil {
		if service, host, _ := strings.Cut(*k.SPN, "/"); service == "" || host == "" || strings.ContainsAny(host, "/@ ") {
			p.Add(at.At("spn"), `write this as a service and a host, without a realm, such as "HTTP/pi.example.com"`)
		}
	}
	if k.Password != nil && k.Keytab != nil {
		p.Add(at.At("keytab_wo"), "set only one of password_wo and keytab_wo")
	} else if Or(k.Keytab, "") != "" && k.Username != "" && k.Realm != "" {
		if _, err := k.Keys(); err != nil {
			p.Add(at.At("keytab_wo"), "%v", err)
		}
	}
}

// Domain returns the realm as a KDC spells it.
func (k Kerberos) Domain() string { return strings.ToUpper(strings.TrimSpace(k.Realm)) }

// Addresses returns the KDCs, each with its port.
func (k Kerberos) Addresses() []string {
	addresses := slices.Clone(k.KDCs)
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
	}
	return addresses
}

var errNoKeytab = errors.New(`this is not a keytab in base64; give the file's content, for example with filebase64("svc.keytab")`)

// Keys returns the newest keys that the keytab holds for the account.
func (k Kerberos) Keys() (keys *keytab.Keytab, err error) {
	// The parser's errors repeat the keys, and a damaged length makes it panic.
	defer func() {
		if recover() != nil {
			keys, err = nil, errNoKeytab
		}
	}()
	all := keytab.New()
	if raw, err := base64.StdEncoding.DecodeString(Or(k.Keytab, "")); err != nil || all.Unmarshal(raw) != nil {
		return nil, errNoKeytab
	}
	keys, account := keytab.New(), k.Username+"@"+k.Domain()
	var newest uint32
	for _, entry := range all.Entries {
		if entry.Principal.String() != account || entry.KVNO < newest {
			continue
		}
		if entry.KVNO > newest {
			keys.Entries, newest = nil, entry.KVNO
		}
		keys.Entries = append(keys.Entries, entry)
	}
	if len(keys.Entries) == 0 {
		return nil, errors.New("the keytab holds no key for " + account + "; check username and realm, in which case matters, against `klist -k`")
	}
	return keys, nil
}
