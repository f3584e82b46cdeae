package postgres

// Start is for a program that is no test. It returns the URL of an empty database. Call stop also after an error.
func Start() (url string, stop func() error, err error) {
	s := new(server)
	err = s.start()
	return s.url("postgres"), s.stop, err
}
