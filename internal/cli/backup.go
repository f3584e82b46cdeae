package cli

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

// placeFlags say where a runtime's state is.
type placeFlags struct {
	homeFlag
	Database string `env:"TAGSYNC_DATABASE" help:"The PostgreSQL database that has the store, as postgres://user:password@host/name. Others can read a command line, so give a password in the variable. Default: SQLite, in the home." placeholder:"URL"`
}

func (f placeFlags) place() (state.Place, error) {
	dir, err := home.Find(f.Home)
	return state.Place{Home: dir, Database: f.Database}, err
}

var databaseURL = regexp.MustCompile(`postgres(ql)?://.*`)

// withoutDatabaseURL hides the password in a misplaced argument.
func withoutDatabaseURL(message string) string {
	return databaseURL.ReplaceAllString(message, "postgres://...")
}

func (c console) logger() *slog.Logger { return slog.New(slog.NewTextHandler(c.err, nil)) }

type backupCommand struct {
	ownerFlags
	File string `arg:"" type:"path" help:"The zip file to create."`
}

func (c backupCommand) Run(ctx context.Context, con console) error {
	place, err := c.place()
	if err != nil {
		return err
	}
	made, err := place.Backup(ctx, c.File)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return con.printJSON(made)
	}
	con.printf("Backed up %s and %s to %s.\n", place, count(len(made.Stages), "stage file"), c.File)
	con.printf("The key to the secrets is not in it. Keep a copy of that elsewhere, or a restore needs `tagsync key reset --yes` and the endpoints applied again.\n")
	return nil
}

type restoreCommand struct {
	ownerFlags
	File       string `arg:"" type:"path" help:"A file that tagsync backup made."`
	Replace    bool   `help:"Set the home's own store aside, if it has one."`
	KeepTokens bool   `help:"Restore the tokens too. Any that were revoked since the backup then work again."`
}

func (c restoreCommand) Run(ctx context.Context, con console) error {
	place, err := c.place()
	if err != nil {
		return err
	}
	restored, err := place.Restore(ctx, c.File, state.RestoreOptions{Replace: c.Replace, KeepTokens: c.KeepTokens}, con.logger())
	switch {
	case err != nil:
		return err
	case c.JSON:
		return con.printJSON(restored)
	}
	con.printf("Restored the backup of %s to %s, with %s.\n", display(restored.MadeAt), place, count(len(restored.Stages)-len(restored.KeptStages), "stage file"))
	for _, name := range restored.KeptStages {
		con.printf("Kept the home's own stage file %s.\n", name)
	}
	for _, path := range restored.StagesSetAside {
		con.printf("The home's own stage file lacked some of the backup's values, and is now %s.\n", path)
	}
	if restored.SetAside != "" {
		con.printf("The store that was there is now %s.\n", restored.SetAside)
	}
	con.printf("Start the runtime with its key, and run `terraform apply`, which pairs the tags made since by their marks.\n" +
		"What was destroyed or paused since the backup runs again: check `tagsync status`.\n")
	if !c.KeepTokens {
		con.printf("No token was restored, as it may have been revoked since. Make new ones with `tagsync token create`.\n")
	}
	return nil
}

type moveStoreCommand struct{ ownerFlags }

func (c moveStoreCommand) Run(ctx context.Context, con console) error {
	if c.Database == "" {
		return fmt.Errorf("name the database to move to, with --database or in %s", state.DatabaseVariable)
	}
	place, err := c.place()
	if err != nil {
		return err
	}
	moved, err := place.Move(ctx, con.logger())
	switch {
	case err != nil:
		return err
	case c.JSON:
		return con.printJSON(moved)
	}
	con.printf("Moved %s to %s, and read them back.\nThe SQLite file is now %s.\n", count(moved.Rows, "row"), place, moved.SetAside)
	con.printf("Start the runtime with the same database and the same home, which keeps the key and the stage files.\n")
	return nil
}
