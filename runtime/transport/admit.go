package transport

import "context"

// Admit runs a request that is not HTTP within the endpoint's concurrency, rate and timeout.
func (l *Limiter) Admit(ctx context.Context, request func(context.Context) error) error {
	release, err := l.occupy(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := l.pace(ctx, 1); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, l.Load().Timeout)
	defer cancel()
	return request(ctx)
}
