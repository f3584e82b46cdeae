package service

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// TokenKeeper manages a runtime's tokens. The client of a running one is a TokenKeeper too.
type TokenKeeper interface {
	CreateToken(context.Context, api.TokenRequest) (api.NewToken, error)
	Tokens(context.Context) (api.List[api.Token], error)
	RevokeToken(ctx context.Context, name string) (api.Token, error)
}

// WithTokens hands do the tokens of a runtime that is not running.
func WithTokens(ctx context.Context, config Config, do func(TokenKeeper) error) error {
	return withStore(ctx, config, func(_ context.Context, st *store.Store) error {
		return do(control.Access{Store: st, Log: config.Log, User: userName()})
	})
}
