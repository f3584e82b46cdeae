package cli

import (
	"context"
	"errors"
	"log/slog"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token and print it, this once."`
	List   tokenListCommand   `cmd:"" help:"List the tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token, from its next request on."`
}

// ownerFlags are those of the commands that no token may run, and that so take no address.
type ownerFlags struct {
	placeFlags
	JSON bool `help:"Print JSON."`
}

// config is for working on the store of a runtime that is not running.
func (f ownerFlags) config() (service.Config, error) {
	dir, err := home.Find(f.Home)
	return service.Config{Home: dir, Database: f.Database, Keys: givenKeys(), Log: slog.New(slog.DiscardHandler)}, err
}

// withTokens goes through the home's runtime, or if none is running, straight to its store.
func (f ownerFlags) withTokens(ctx context.Context, do func(service.TokenKeeper) error) error {
	config, err := f.config()
	if err != nil {
		return err
	}
	if err := do(embedded.Attach(config.Home)); !errors.Is(err, embedded.ErrNotRunning) {
		return err
	}
	return service.WithTokens(ctx, config, do)
}

type tokenCreateCommand struct {
	ownerFlags
	Name     string  `arg:"" help:"What the audit trail calls its holder."`
	Role     string  `required:"" help:"read sees, plan also previews and verifies, and apply also changes." placeholder:"ROLE"`
	ValidFor *string `help:"How long it lasts, such as 90d. Default: until it is revoked." placeholder:"SPAN"`
}

func (c tokenCreateCommand) Run(ctx context.Context, con console) error {
	return c.withTokens(ctx, func(keeper service.TokenKeeper) error {
		token, err := keeper.CreateToken(ctx, api.TokenRequest{Name: c.Name, Role: api.Role(c.Role), ValidFor: c.ValidFor})
		if err != nil {
			return err
		}
		if c.JSON {
			return con.printJSON(token)
		}
		// Alone, so that a script can take it.
		con.printf("%s\n", token.Text)
		return nil
	})
}

type tokenListCommand struct{ ownerFlags }

var tokenColumns = []column[api.Token]{
	{"NAME", func(t api.Token) any { return t.Name }},
	{"ROLE", func(t api.Token) any { return t.Role }},
	{"CREATED", func(t api.Token) any { return t.CreatedAt }},
	{"EXPIRES", func(t api.Token) any { return t.ExpiresAt }},
}

func (c tokenListCommand) Run(ctx context.Context, con console) error {
	var format pageFlags
	format.JSON = c.JSON
	return c.withTokens(ctx, func(keeper service.TokenKeeper) error {
		return printList(con, format, tokenColumns, "There are no tokens.", func(api.Page) (api.List[api.Token], error) { return keeper.Tokens(ctx) })
	})
}

type tokenRevokeCommand struct {
	ownerFlags
	Name string `arg:"" help:"The token's name."`
}

func (c tokenRevokeCommand) Run(ctx context.Context, con console) error {
	return c.withTokens(ctx, func(keeper service.TokenKeeper) error {
		token, err := keeper.RevokeToken(ctx, c.Name)
		if err != nil {
			return err
		}
		if c.JSON {
			return con.printJSON(token)
		}
		con.printf("Token %s is revoked.\n", token.Name)
		return nil
	})
}
