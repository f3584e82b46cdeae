// Command tagsync is a Terraform provider when Terraform starts it, and the tagsync command otherwise.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/provider"
)

func main() { os.Exit(run()) }

func run() int {
	// The provider and the runtime make much garbage and often keep little, so they would collect many times a second.
	// Memory that is never touched raises the collector's goal by a fixed amount, whereas GOGC would multiply a large heap too.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" && len(os.Args) == 1 {
		if err := provider.Serve(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for an orderly end. A second one then kills the process.
	context.AfterFunc(ctx, stop)
	return cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}
