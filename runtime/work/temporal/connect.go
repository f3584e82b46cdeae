// Package temporal runs units of work on several nodes. Temporal tells which nodes are alive, keeps one dispatcher
// running among them, and starts each unit on its node. It is given only random ids: all else is in the store.
package temporal

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// dialPatience allows for a server that is starting beside the node.
const dialPatience = 20 * time.Second

// Settings say how to reach Temporal.
type Settings struct {
	// Address is a host and a port, or empty for no cluster.
	Address   string
	Namespace string
	APIKey    string
	// CAFile has authorities to trust beside the system's. CertFile and KeyFile are the node's own.
	CAFile, CertFile, KeyFile string
	// Plaintext does without TLS beyond loopback.
	Plaintext bool
}

// Check finds the mistakes that show without connecting.
func (s Settings) Check() error {
	_, err := s.tls()
	return err
}

func (s Settings) namespace() string { return cmp.Or(s.Namespace, client.DefaultNamespace) }

// tls returns nil for none.
func (s Settings) tls() (*tls.Config, error) {
	host, port, err := net.SplitHostPort(s.Address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	secured := s.APIKey+s.CAFile+s.CertFile != ""
	switch {
	case err != nil || portErr != nil || host == "" || strings.ContainsAny(host, "/@"):
		return nil, errors.New("--temporal is not a host and a port; write it like temporal.example.com:7233, with no scheme or login")
	case s.Plaintext && secured:
		return nil, errors.New("an API key and certificates need TLS; remove them, or --temporal-plaintext")
	case s.Plaintext || (api.IsLoopback(host) && !secured):
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		text, err := os.ReadFile(s.CAFile)
		if err == nil {
			config.RootCAs, err = x509.SystemCertPool()
		}
		if err != nil {
			return nil, fmt.Errorf("load --temporal-ca: %w", err)
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(api.WithoutBOM(string(text)))) {
			return nil, fmt.Errorf("--temporal-ca %s has no certificate; give PEM text in UTF-8", s.CAFile)
		}
	}
	if s.CertFile != "" {
		// It is read for each connection, so that a renewed one is taken up.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return transport.LoadKeyPair(s.CertFile, s.KeyFile)
		}
		if _, err := config.GetClientCertificate(nil); err != nil {
			return nil, fmt.Errorf("load --temporal-cert and --temporal-key: %w", err)
		}
	}
	return config, nil
}

func (s Settings) dial(ctx context.Context, identity string, log *slog.Logger) (client.Client, error) {
	config, err := s.tls()
	if err != nil {
		return nil, err
	}
	// By default, a node would come back from an outage so much later than the others that it would count as lost.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	options := client.Options{
		HostPort: s.Address, Namespace: s.namespace(), Identity: identity, Logger: sdkLog{log}, WorkerHeartbeatInterval: -1,
		ConnectionOptions: client.ConnectionOptions{
			TLS: config, DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: callPatience})},
		},
	}
	if key := strings.TrimSpace(s.APIKey); key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	for deadline := time.Now().Add(dialPatience); ; {
		c, err := connect(ctx, options)
		_, down := errors.AsType[*serviceerror.Unavailable](err)
		switch _, unknown := errors.AsType[*serviceerror.NamespaceNotFound](err); {
		case err == nil:
			return c, nil
		case unknown:
			return nil, fmt.Errorf("the Temporal server at %s has no namespace %q; create it, or name another with --temporal-namespace", s.Address, options.Namespace)
		case !down || strings.Contains(err.Error(), "tls:") || time.Now().After(deadline) || wait.Sleep(ctx, time.Second) != nil:
			return nil, fmt.Errorf("reach Temporal at %s: %w; check the address, the login, and whether it takes TLS", s.Address, err)
		}
	}
}

func connect(ctx context.Context, options client.Options) (client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: options.Namespace}); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// sdkLog shows the SDK's lines only for debugging. It repeats each failure for each poll, and the runner tells of it once.
type sdkLog struct{ log *slog.Logger }

func (l sdkLog) Debug(string, ...any)           {}
func (l sdkLog) Info(string, ...any)            {}
func (l sdkLog) Warn(text string, args ...any)  { l.log.Debug(text, args...) }
func (l sdkLog) Error(text string, args ...any) { l.log.Debug(text, args...) }
