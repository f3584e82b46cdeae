package api

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// Kafka is a cluster.
type Kafka struct {
	Brokers           []string `json:"brokers" doc:"Some of the cluster's brokers, each as host:port. The others are learned from them."`
	TLS               *bool    `json:"tls,omitzero" doc:"Whether connections are encrypted, and the brokers' certificates checked. false also sends a password unencrypted. Default: true, but false for brokers on loopback with no certificate set."`
	CACertificate     *string  `json:"ca_certificate,omitzero" doc:"PEM text of the certificate authorities to trust beside the system's, usually from file(). Default: only the system's."`
	ClientCertificate *string  `json:"client_certificate,omitzero" doc:"PEM text of a certificate, followed by any intermediates, to present to the brokers (mutual TLS). Default: none."`
	ClientKey         *string  `json:"client_key_wo,omitzero" writeOnly:"true" doc:"PEM text of the client certificate's private key, not encrypted. Needed on create and whenever the connection settings change; otherwise null keeps the stored one."`
	SASL              *SASL    `json:"sasl,omitzero" doc:"A login by user name and password. Default: none."`
	Compression       *string  `json:"compression,omitzero" doc:"How batches of messages are compressed: none, gzip, snappy, lz4 or zstd. Default: none, which every broker and Event Hubs take."`
}

// SASL is a login at a broker.
type SASL struct {
	Mechanism string  `json:"mechanism" doc:"PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. Event Hubs takes PLAIN."`
	Username  string  `json:"username" doc:"The user's name. For Event Hubs it is $ConnectionString."`
	Password  *string `json:"password_wo,omitzero" writeOnly:"true" doc:"The password, or for Event Hubs the connection string. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
}

// The values of SASL.Mechanism.
const (
	SASLPlain    = "PLAIN"
	SASLScram256 = "SCRAM-SHA-256"
	SASLScram512 = "SCRAM-SHA-512"
)

const mostBrokers = 100

func (s *Kafka) validate(p *Problems, at Path) {
	if len(s.Brokers) == 0 || len(s.Brokers) > mostBrokers {
		p.Add(at.At("brokers"), `name 1 to %d brokers, such as ["kafka.example.com:9093"]`, mostBrokers)
		return
	}
	for _, broker := range s.hosts(at) {
		_, notAddress := netip.ParseAddr(broker.Name)
		// The text is not repeated, as it may be a connection string.
		if port, err := strconv.ParseUint(broker.Port, 10, 16); err != nil || port == 0 || (notAddress != nil && !hostName.MatchString(broker.Name)) {
			p.Add(broker.At, `this is not one host and port; write it like "kafka.example.com:9093", with no scheme`)
		}
	}
	s.Trust().checkConnection(p, at)
	if !s.Encrypted() && (s.CACertificate != nil || s.ClientCertificate != nil) {
		p.Add(at.At("tls"), "certificates need TLS; remove tls = false, or the certificates")
	}
	if s.SASL != nil {
		p.checkOneOf(at.At("sasl", "mechanism"), &s.SASL.Mechanism, SASLPlain, SASLScram256, SASLScram512)
		p.checkRequired(at.At("sasl", "username"), s.SASL.Username)
	}
	p.checkOneOf(at.At("compression"), s.Compression, "none", "gzip", "snappy", "lz4", "zstd")
}

// Encrypted returns the tls in force.
func (s *Kafka) Encrypted() bool {
	remote := slices.ContainsFunc(s.hosts(nil), func(h Host) bool { return !IsLoopback(h.Name) })
	return Or(s.TLS, remote || s.CACertificate != nil || s.ClientCertificate != nil)
}

// Admits reports whether a broker that the cluster names may be used. One beyond loopback needs TLS, unless that is turned off in so many words.
func (s *Kafka) Admits(host string) bool { return s.TLS != nil || s.Encrypted() || IsLoopback(host) }

// Trust returns the certificates in the form that HTTP endpoints have them.
func (s *Kafka) Trust() Connection {
	return Connection{CACertificate: s.CACertificate, ClientCertificate: s.ClientCertificate, ClientKey: s.ClientKey}
}

func (s *Kafka) hosts(at Path) (hosts []Host) {
	for i, broker := range s.Brokers {
		name, port, _ := net.SplitHostPort(broker) // both are empty for one that validate refuses
		hosts = append(hosts, Host{at.At("brokers", strconv.Itoa(i)), name, port})
	}
	return hosts
}

func (s *Kafka) secrets() map[string]**string {
	fields := map[string]**string{}
	if s.SASL != nil {
		fields["sasl.password_wo"] = &s.SASL.Password
	}
	if s.ClientCertificate != nil {
		fields["client_key_wo"] = &s.ClientKey
	}
	return fields
}

func (*Kafka) defaultConcurrency() int { return 8 }
func (*Kafka) rules() *mapping.Rules   { return nil }

func (s *Kafka) ways() map[string]bool {
	return map[string]bool{"TLS": s.Encrypted(), "SASL": s.SASL != nil}
}
