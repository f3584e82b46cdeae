// Package cli is the tagsync command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// The exit codes beside 0.
const (
	exitError     = 1
	exitDifferent = 2
)

// errDifferent ends a command that has already shown the differences it found.
var errDifferent = errors.New("differences found")

// errLogged ends a command whose error is in its log, where a line of plain text would not do.
var errLogged = errors.New("see the log")

type commands struct {
	Serve     serveCommand     `cmd:"" help:"Run the runtime in the foreground."`
	Service   serviceCommand   `cmd:"" help:"Run the runtime as a service of systemd or Windows."`
	Status    statusCommand    `cmd:"" help:"Show the runtime's endpoints, patterns, asset syncs, tasks and views."`
	Console   consoleCommand   `cmd:"" help:"Open the read-only web console in a browser."`
	Preview   previewCommand   `cmd:"" help:"Show what a pattern or an asset sync would do now. Exits 2 if its tags or objects are not all Found and paired."`
	Sync      syncCommand      `cmd:"" help:"Show what a pattern or an asset sync would do now, ask, and do exactly that."`
	Pairs     pairsCommand     `cmd:"" help:"List the pairs of a pattern or an asset sync."`
	Audit     auditCommand     `cmd:"" help:"List what was done to tags, AF objects, resources and tokens, and by whom."`
	Values    valuesCommand    `cmd:"" help:"Print the values of one of a pattern's destination tags."`
	Tags      tagsCommand      `cmd:"" help:"List how a task's or view's tags stand, and why any have stopped."`
	Incidents incidentsCommand `cmd:"" help:"List the periods in which tasks and views may have missed values, and their repair."`
	Runs      runsCommand      `cmd:"" help:"List what each run of a pattern, asset sync, task or view did."`
	Verify    verifyCommand    `cmd:"" help:"Compare a task's or view's values with their source. Exits 2 on a difference."`
	Repair    repairCommand    `cmd:"" help:"Write the values that are missing or different. Exits 2 if extra ones remain."`
	Load      loadCommand      `cmd:"" help:"Show what the rows of a CSV or Parquet file would write to existing tags, ask, and write exactly that."`
	Doctor    doctorCommand    `cmd:"" help:"Check that an endpoint's server behaves as tagsync needs, and print a report that can be published. Exits 2 if a check fails."`
	Pause     pauseCommand     `cmd:"" help:"Pause a task or view, without Terraform."`
	Resume    resumeCommand    `cmd:"" help:"Let a paused task or view go on."`
	Stop      stopCommand      `cmd:"" help:"Stop the runtime. Its tasks resume when it next starts."`
	Token     tokenCommand     `cmd:"" help:"Manage the tokens of a runtime that listens on the network. Run it on the runtime's machine."`
	Key       keyCommand       `cmd:"" help:"Manage the key that encrypts secrets. Run it on the runtime's machine."`
	Backup    backupCommand    `cmd:"" help:"Write the store and the stage files to one file, also while the runtime runs."`
	Restore   restoreCommand   `cmd:"" help:"Put a backup in place, for a runtime that is stopped."`
	MoveStore moveStoreCommand `cmd:"" help:"Move the home's SQLite store to PostgreSQL, for a runtime that is stopped."`
	Report    reportCommand    `cmd:"" help:"Turn the output of terraform show -json into Markdown for a pull request."`
	Install   installCommand   `cmd:"" help:"Install this program as the provider, where terraform init finds it, and as the tagsync command."`
	Simulate  simulateCommand  `cmd:"" help:"Run a simulated server, to try configurations with no plant."`

	Version kong.VersionFlag `help:"Print the version."`
}

// console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func (c console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func (c console) printJSON(v any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// Run carries out a command line, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	exited := false
	parser := kong.Must(new(commands), kong.Name("tagsync"),
		kong.Description("tagsync replicates an AVEVA PI System. Configure it with Terraform, and operate it with these commands."),
		kong.Vars{"version": api.Version}, kong.Writers(stdout, stderr), kong.Exit(func(int) { exited = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console{stdin, stdout, stderr}))
	command, err := parser.Parse(args)
	switch {
	case exited:
		return 0
	case err != nil:
		err = fmt.Errorf("%s; see `tagsync --help`", withoutDatabaseURL(err.Error()))
	default:
		err = command.Run()
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDifferent):
		return exitDifferent
	case errors.Is(err, errLogged):
		return exitError
	default:
		_, _ = fmt.Fprintln(stderr, "tagsync:", withFlags(err))
		return exitError
	}
}

// flagsByField gives the flag that sets each field of a request.
var flagsByField = map[string]string{
	"tags": "--tag", "tag_mask": "--tag", "name_mask": "--name", "source_mask": "--source", "destination_mask": "--destination",
	"start": "--start", "end": "--end", "last_sync_older_than": "--last-sync-older-than",
	"state": "--state", "type": "--type", "action": "--action", "limit": "--limit", "kind": "--kind", "outcome": "--outcome", "digest": "--digest",
	"role": "--role", "valid_for": "--valid-for",
}

// withFlags makes a refusal name the flag at fault, since a user never sees the request.
func withFlags(err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		for i, p := range refusal.Problems {
			if len(p.Path) > 0 && flagsByField[p.Path[0]] != "" {
				refusal.Problems[i].Path = api.Path{flagsByField[p.Path[0]]}
			}
		}
	}
	return err
}

type homeFlag struct {
	Home string `help:"The runtime's folder. Default: $TAGSYNC_HOME, or else your state folder." placeholder:"DIR"`
}

// operatorFlags are those of every command that calls a runtime.
type operatorFlags struct {
	homeFlag
	Address string `help:"A runtime to use in place of the home's. Default: $TAGSYNC_ADDRESS." placeholder:"URL"`
	JSON    bool   `xor:"format" help:"Print JSON."`
}

// address is empty for the runtime in the home. A flag outranks the environment.
func (f operatorFlags) address() string {
	if f.Address != "" || f.Home != "" {
		return f.Address
	}
	return os.Getenv(client.AddressVariable)
}

func (f operatorFlags) client() (*client.Client, error) {
	if address := f.address(); address != "" {
		return client.Remote{Address: address}.Client()
	}
	dir, err := home.Find(f.Home)
	return embedded.Attach(dir), err
}
