package sqldb

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// postgresURL has no @ after the host. One there belongs to a password that would be read, and shown, as a host or a database.
var postgresURL = regexp.MustCompile(`^postgres(ql)?://[^/?#]*([/?][^@#]*)?$`)

// ParsePostgres reads a database's URL, with the PG* variables and .pgpass filling in the rest. Its errors never repeat the URL.
func ParsePostgres(url string) (*pgx.ConnConfig, error) {
	const form = "the database must be a URL such as postgres://user:password@host:5432/name?sslmode=verify-full, with any @ / ? # % in a value percent-encoded"
	if !postgresURL.MatchString(url) {
		return nil, errors.New(form)
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errors.New(form + ", valid parameters, and readable certificate files")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tagsync")
	return config, nil
}

// DescribePostgres names a database without its password.
func DescribePostgres(config *pgx.ConnConfig) string {
	return "postgres://" + config.User + "@" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
}
