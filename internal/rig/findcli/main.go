// Command findcli prints the path of one of the Terraform or OpenTofu releases that tagsync is tested on, and fetches it if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
)

func main() {
	log.SetFlags(0)
	cli, known := rig.CLIs[os.Args[len(os.Args)-1]]
	if !known {
		log.Fatalf("findcli: name one of %v", slices.Sorted(maps.Keys(rig.CLIs)))
	}
	path, err := cli.Find(context.Background())
	if err != nil {
		log.Fatal("findcli: ", err)
	}
	fmt.Println(path)
}
