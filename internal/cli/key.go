package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

// givenKeys have no flags, since other users can see a command line.
func givenKeys() service.Keys {
	return service.Keys{Current: os.Getenv(home.KeyVariable), Old: os.Getenv(home.OldKeyVariable)}
}

type keyCommand struct {
	Rotate keyRotateCommand `cmd:"" help:"Replace the key file, and encrypt every secret again. The runtime may be running."`
	Reset  keyResetCommand  `cmd:"" help:"Give up the secrets whose key is lost, so that the runtime can start."`
}

type keyRotateCommand struct{ ownerFlags }

func (c keyRotateCommand) Run(ctx context.Context, con console) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	rotation, err := embedded.Attach(config.Home).RotateKey(ctx)
	if errors.Is(err, embedded.ErrNotRunning) {
		rotation, err = service.RotateKey(ctx, config)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return con.printJSON(rotation)
	}
	con.printf("The secrets of %s are under a new key. Keep a copy of %s.\nThe former key is beside it as secret.key.*.old; delete that once no backup from before now is left.\n", count(rotation.Endpoints, "endpoint"), config.Home.File("secret.key"))
	return nil
}

type keyResetCommand struct {
	ownerFlags
	Yes bool `help:"Do it. Without this, it only names the endpoints."`
}

func (c keyResetCommand) Run(ctx context.Context, con console) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	endpoints, err := service.ResetKey(ctx, config, c.Yes)
	names := strings.Join(endpoints, ", ")
	switch {
	case err != nil:
		return err
	case endpoints != nil && !c.Yes:
		return fmt.Errorf("the secrets of these endpoints cannot be decrypted: %s. If their key is in %s, set that here too; to give them up, add --yes", names, home.KeyVariable)
	case c.JSON:
		return con.printJSON(map[string][]string{"endpoints": append([]string{}, endpoints...)})
	case endpoints == nil:
		con.printf("Every stored secret can be decrypted. Nothing was changed.\n")
	default:
		con.printf("Start the runtime, and apply these endpoints with their secrets: %s.\n", names)
	}
	return nil
}
