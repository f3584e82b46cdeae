package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

var errHandshake = errors.New("no TLS connection")

func refusedLogin(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) || errors.As(err, new(*transport.LoginError))
}

// blame explains a failure of Connect.
func (p *Publisher) blame(err error) error {
	at, advice := api.Path{"brokers"}, "Check the addresses, and that the runtime's machine can reach them"
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.As(err, new(*transport.HostError)):
		return connector.Blame(at, "%w", err)
	case transport.Untrusted(err) || transport.CertificateRefused(err):
		return connector.BlameConnection(err, p.String(), nil)
	case refusedLogin(err):
		at, advice = api.Path{"sasl", "password_wo"}, "Check the password, the username and the mechanism"
	case errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, kerr.IllegalSaslState):
		at, advice = api.Path{"sasl", "mechanism"}, "Check which mechanism the brokers take on this port, if any"
	case errors.Is(err, errHandshake):
		at, advice = api.Path{"tls"}, "Check that this is the brokers' TLS port, or accept plain text with tls = false"
	case errors.Is(err, io.EOF) || errors.As(err, new(*kgo.ErrFirstReadEOF)):
		at, advice = nil, "The broker hung up, as it does when tls or sasl is not what its port wants: check both, and the password"
	}
	return connector.Blame(at, "cannot use %s: %w. %s", p, err, advice)
}

func (p *Publisher) failed(action, topic string, err error) error {
	var advice string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InvalidTopicException):
		advice = " Create the topic, or check its name"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		advice = " Grant the login Write on the topic"
	case errors.Is(err, kerr.MessageTooLarge):
		advice = "; publish fewer attributes in one view"
	case errors.Is(err, context.DeadlineExceeded):
		advice = ". Check that each broker can be reached at the address that it advertises, and that enough replicas are in sync"
	}
	return fmt.Errorf("%s topic %q in %s: %w%s", action, topic, p, err, advice)
}
