package api

import (
	"cmp"
	"net/url"
)

// Host is a server that an endpoint's settings name, with the attribute that does.
type Host struct {
	At         Path
	Name, Port string
}

// HostOf returns the server of a web address.
func HostOf(u *url.URL) Host {
	return Host{Name: u.Hostname(), Port: cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
}

// Hosts returns the servers that the endpoint names.
func (e Endpoint) Hosts() []Host {
	name, s := e.settings()
	return s.hosts(Path{name})
}

// webHost needs a valid address.
func webHost(at Path, address string) Host {
	u, _ := url.Parse(address)
	host := HostOf(u)
	host.At = at
	return host
}

// webHosts lists the servers of an HTTP endpoint, whose token URL may be empty.
func (c Connection) webHosts(at Path, address, tokenURL string) []Host {
	hosts := []Host{webHost(at.At("url"), address)}
	if tokenURL != "" {
		hosts = append(hosts, webHost(at.At("oauth", "token_url"), tokenURL))
	}
	if c.Proxy != nil {
		hosts = append(hosts, webHost(at.At("proxy", "url"), c.Proxy.URL))
	}
	return hosts
}
