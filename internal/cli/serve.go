package cli

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

type serveCommand struct {
	placeFlags
	Listen       string   `help:"Also take requests with tokens at this address." placeholder:"HOST:PORT"`
	TLSCert      string   `name:"tls-cert" and:"tls" help:"Serve https with this PEM certificate. A renewed file is taken up within a minute." placeholder:"FILE"`
	TLSKey       string   `name:"tls-key" and:"tls" help:"The certificate's PEM key." placeholder:"FILE"`
	ProxyEndsTLS bool     `name:"proxy-ends-tls" help:"Allow plain http beyond loopback, because a proxy in front ends TLS."`
	AllowHost    []string `env:"TAGSYNC_ALLOW_HOSTS" help:"The only hosts that endpoints may connect to, such as pi.example.com:443, *.example.com or 10.1.0.0/16. Default: any." placeholder:"HOST"`
	AllowFolder  []string `env:"TAGSYNC_ALLOW_FOLDERS" help:"The folders under which endpoints may name files by path. Default: none." placeholder:"DIR"`
	Embedded     bool     `hidden:"" help:"Exit when there is nothing to do."`
}

func (c serveCommand) Run(ctx context.Context, con console) error {
	dir, err := home.Find(c.Home)
	if err != nil {
		return err
	}
	// Most of the heap is tags and buffers that last, so collecting sooner costs little and saves a quarter.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	return service.Run(ctx, service.Config{
		Home: dir, Database: c.Database, Embedded: c.Embedded, Log: slog.New(slog.NewTextHandler(con.err, nil)),
		Network: service.Network{Listen: c.Listen, CertFile: c.TLSCert, KeyFile: c.TLSKey, ProxyEndsTLS: c.ProxyEndsTLS},
		Keys:    givenKeys(), AllowHosts: c.AllowHost, AllowFolders: c.AllowFolder,
	})
}

type stopCommand struct{ operatorFlags }

func (c stopCommand) Run(ctx context.Context, con console) error {
	stopped, err := c.stop(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return con.printJSON(map[string]bool{"stopped": stopped})
	case stopped:
		con.printf("The runtime has stopped.\n")
	default:
		con.printf("No runtime was running.\n")
	}
	return nil
}

func (c stopCommand) stop(ctx context.Context) (bool, error) {
	if c.address() == "" {
		dir, err := home.Find(c.Home)
		if err != nil {
			return false, err
		}
		return embedded.Stop(ctx, dir)
	}
	runtime, err := c.client()
	if err == nil {
		_, err = runtime.Stop(ctx)
	}
	return err == nil, err
}
