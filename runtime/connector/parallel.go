package connector

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// InChunks calls do for each run of at most size items, up to parallel at a
// time, and joins the results in order. The first error ends the rest.
func InChunks[T, R any](ctx context.Context, items []T, size, parallel int, do func(context.Context, []T) ([]R, error)) ([]R, error) {
	chunks := slices.Collect(slices.Chunk(items, size))
	results := make([][]R, len(chunks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, chunk := range chunks {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = do(ctx, chunk)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// InHalves calls do for each half of items in turn. It is how one bad item is found
// in a request that fails whole.
func InHalves[T, R any](items []T, do func([]T) ([]R, error)) ([]R, error) {
	first, err := do(items[:len(items)/2])
	if err != nil {
		return nil, err
	}
	second, err := do(items[len(items)/2:])
	return append(first, second...), err
}
