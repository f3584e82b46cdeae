package postgres

// guard has nothing to do: pg_ctl gives up administrator rights by itself.
func (*server) guard() error { return nil }
