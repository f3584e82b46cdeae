package cli

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

// serveFlags are those that a service takes too.
type serveFlags struct {
	placeFlags
	Listen        string   `help:"Also take requests with tokens at this address." placeholder:"HOST:PORT"`
	TLSCert       string   `name:"tls-cert" and:"tls" help:"Serve https with this PEM certificate. A renewed file is taken up within a minute." placeholder:"FILE"`
	TLSKey        string   `name:"tls-key" and:"tls" help:"The certificate's PEM key." placeholder:"FILE"`
	ProxyEndsTLS  bool     `name:"proxy-ends-tls" help:"Allow plain http beyond loopback, because a proxy in front ends TLS."`
	PublicURL     string   `name:"public-url" help:"Where browsers reach the runtime, for the links to the console in plans. Default: the address that the plan used." placeholder:"URL"`
	AllowHost     []string `env:"TAGSYNC_ALLOW_HOSTS" sep:"none" help:"The only hosts that endpoints may connect to, such as pi.example.com:443, *.example.com or 10.1.0.0/16. Default: any." placeholder:"HOST"`
	AllowFolder   []string `env:"TAGSYNC_ALLOW_FOLDERS" help:"The folders under which endpoints may name files by path. Default: none." placeholder:"DIR"`
	KeepAudit     string   `env:"TAGSYNC_KEEP_AUDIT" default:"400d" help:"How long audit entries are kept. 0d is for ever."`
	KeepRuns      string   `env:"TAGSYNC_KEEP_RUNS" default:"90d" help:"How long the log of a run is kept."`
	KeepRejects   string   `env:"TAGSYNC_KEEP_REJECTS" default:"400d" help:"How long the record of a tag's rejected values is kept after the last of them."`
	SourceAddress string   `help:"The address of this machine that connections to endpoints leave from. Default: the system's choice." placeholder:"IP"`
	clusterFlags
	logFlags
}

// clusterFlags make the runtime one node of several.
type clusterFlags struct {
	Temporal          string   `group:"Cluster" help:"Share the work with the other runtimes that have this Temporal server and --database. An API key goes in TAGSYNC_TEMPORAL_API_KEY." placeholder:"HOST:PORT"`
	TemporalNamespace string   `group:"Cluster" help:"The namespace in Temporal. Default: default." placeholder:"NAME"`
	TemporalCA        string   `group:"Cluster" name:"temporal-ca" help:"PEM authorities to trust for Temporal, beside the system's." placeholder:"FILE"`
	TemporalCert      string   `group:"Cluster" and:"temporal-tls" help:"Log in to Temporal with this PEM certificate." placeholder:"FILE"`
	TemporalKey       string   `group:"Cluster" and:"temporal-tls" help:"That certificate's PEM key." placeholder:"FILE"`
	TemporalPlaintext bool     `group:"Cluster" help:"Reach Temporal without TLS, though it is not on loopback."`
	Node              string   `group:"Cluster" help:"This node's name. Default: the machine's, and four characters that follow from the home." placeholder:"NAME"`
	Zone              []string `group:"Cluster" help:"The zones whose endpoints this node can reach. Every node serves the endpoints that have none." placeholder:"NAME"`
}

func (f clusterFlags) cluster() service.Cluster {
	return service.Cluster{Node: f.Node, Zones: f.Zone, Temporal: service.Temporal{
		Address: f.Temporal, Namespace: f.TemporalNamespace, APIKey: os.Getenv(home.TemporalKeyVariable),
		CAFile: f.TemporalCA, CertFile: f.TemporalCert, KeyFile: f.TemporalKey, Plaintext: f.TemporalPlaintext,
	}}
}

func (f serveFlags) config(dir home.Dir, log *slog.Logger) service.Config {
	return service.Config{
		Home: dir, Database: f.Database, Log: log,
		Retention: api.Retention{Audit: &f.KeepAudit, Runs: &f.KeepRuns, Rejects: &f.KeepRejects},
		Network:   service.Network{Listen: f.Listen, CertFile: f.TLSCert, KeyFile: f.TLSKey, ProxyEndsTLS: f.ProxyEndsTLS, PublicURL: f.PublicURL},
		Keys:      givenKeys(), AllowHosts: f.AllowHost, AllowFolders: f.AllowFolder, SourceAddress: f.SourceAddress, Cluster: f.cluster(),
	}
}

type serveCommand struct {
	serveFlags
	Embedded bool `hidden:"" help:"Exit when there is nothing to do."`
}

func (c serveCommand) Run(ctx context.Context, con console) error {
	dir, err := home.Find(c.Home)
	if err != nil {
		return err
	}
	return c.withLog(con, func(log *slog.Logger) error {
		config := c.config(dir, log)
		config.Embedded = c.Embedded
		return serve(ctx, config)
	})
}

func serve(ctx context.Context, config service.Config) error {
	// Most of the heap is tags and buffers that last, so collecting sooner costs little and saves a quarter.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	// With a thread to spare, the system runs a call to the API at once. Go would queue it behind a backfill's goroutines.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	err := service.Run(ctx, config)
	if err == nil {
		config.Log.Info("stopped")
	}
	return err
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
