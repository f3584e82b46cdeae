// Command tagsync is a Terraform provider when Terraform starts it, and the tagsync command otherwise.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/provider"
)

func main() { os.Exit(run()) }

func run() int {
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
