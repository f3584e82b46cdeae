package api

import (
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// PI is a PI Data Archive behind PI Web API.
type PI struct {
	URL         string `json:"url" doc:"The root of PI Web API, such as https://pi.example.com/piwebapi."`
	DataArchive string `json:"data_archive" doc:"The Data Archive's name, as PI Web API lists it."`
	Basic       Basic  `json:"basic" doc:"Login with a Windows account. It needs only read access."`
	Connection
	// The settings from here on concern only a destination.
	BufferedWrites *bool `json:"buffered_writes,omitzero" doc:"Sends values through the PI Buffer Subsystem on the PI Web API server, which passes them to every member of a collective. Default: false, which writes straight to one archive."`
}

func (s *PI) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkCA(p, at)
	p.checkRequired(at.At("data_archive"), s.DataArchive)
	p.checkRequired(at.At("basic", "username"), s.Basic.Username)
	if strings.Contains(s.Basic.Username, ":") {
		p.Add(at.At("basic", "username"), `a user name cannot hold ":"; give the password in password_wo`)
	}
}

func (s *PI) secrets() map[string]**string {
	return map[string]**string{"basic.password_wo": &s.Basic.Password}
}
func (*PI) defaultConcurrency() int { return 8 }
func (*PI) rules() *mapping.Rules   { return &PIRules }
