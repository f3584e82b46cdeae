package api

import "testing"

func TestFilesProblems(t *testing.T) {
	type e = Endpoint
	folder := func(name string) func(*e) { return func(s *e) { s.Files.Folder = &name } }
	s3 := func(change func(*S3)) func(*e) {
		return func(s *e) {
			s.Files.S3 = &S3{URL: "https://s3.example.com", Region: "eu-west-1", Bucket: "plant", AccessKeyID: "id"}
			change(s.Files.S3)
		}
	}
	azure := func(change func(*Azure)) func(*e) {
		return func(s *e) {
			s.Files.Azure = &Azure{URL: "https://a.blob.core.windows.net", Container: "plant", SharedKey: &SharedKey{Account: "a"}}
			change(s.Files.Azure)
		}
	}
	checkEdits(t, func() e { return e{Name: "a", Files: &Files{}} }, []edit[e]{
		{"a place is needed", func(*e) {}, at("files")},
		{"two places", func(s *e) { s.Files.Folder, s.Files.S3 = new("a"), &S3{} }, at("files")},
		{"a plain name", folder("exports"), nil},
		{"a full path", folder("/srv/plant data/"), nil},
		{"a Windows path", folder(`d:\data`), nil},
		{"a relative path", folder("../stage"), at("files.folder")},
		{"a path that ends by climbing", folder("/srv/data/.."), at("files.folder")},
		{"a prefix with slashes around it", s3(func(s *S3) { s.Prefix = new("/raw/pi/") }), nil},
		{"a prefix that climbs", s3(func(s *S3) { s.Prefix = new("raw/..") }), at("files.s3.prefix")},
		{"a bucket's URL for its name", s3(func(s *S3) { s.Bucket = "s3://plant" }), at("files.s3.bucket")},
		{"the bucket in the host", s3(func(s *S3) { s.URL = "https://plant.s3.example.com" }), at("files.s3.url")},
		{"the bucket in the path", s3(func(s *S3) { s.URL += "/plant" }), at("files.s3.url")},
		{"plain http", s3(func(s *S3) { s.URL = "http://s3.example.com" }), at("files.s3.url")},
		{"a key's id with a line break", s3(func(s *S3) { s.AccessKeyID = "id\n" }), at("files.s3.access_key_id")},
		{"an empty secret", s3(func(s *S3) { s.SecretAccessKey = new("") }), at("files.s3.secret_access_key_wo")},
		{"a lake's other address", azure(func(s *Azure) { s.URL = "https://a.dfs.core.windows.net" }), at("files.azure.url")},
		{"the container in the address", azure(func(s *Azure) { s.URL += "/plant" }), at("files.azure.url")},
		{"no login", azure(func(s *Azure) { s.SharedKey = nil }), at("files.azure")},
		{"a connection string for a key", azure(func(s *Azure) { s.SharedKey.Key = new("AccountKey=" + password) }), at("files.azure.shared_key.key_wo")},
	})
}

func TestKafkaProblems(t *testing.T) {
	type e = Endpoint
	broker := func(address string) func(*e) { return func(s *e) { s.Kafka.Brokers[0] = address } }
	checkEdits(t, func() e { return e{Name: "a", Kafka: &Kafka{Brokers: []string{"kafka.example.com:9093"}}} }, []edit[e]{
		{"a broker is enough", func(*e) {}, nil},
		{"no broker", func(s *e) { s.Kafka.Brokers = nil }, at("kafka.brokers")},
		{"an IPv6 address", broker("[2001:db8::1]:9093"), nil},
		{"no port", broker("kafka.example.com"), at("kafka.brokers.0")},
		{"a scheme", broker("SASL_SSL://kafka.example.com:9093"), at("kafka.brokers.0")},
		{"two in one", broker("a:9093,b:9093"), at("kafka.brokers.0")},
		{"an unknown mechanism", func(s *e) { s.Kafka.SASL = &SASL{Mechanism: "GSSAPI", Username: "me"} }, at("kafka.sasl.mechanism")},
		{"an unknown compression", func(s *e) { s.Kafka.Compression = new("zip") }, at("kafka.compression")},
	})
}

func TestKafkaIsPlainByDefaultOnlyOnLoopback(t *testing.T) {
	local, remote := []string{"localhost:9092"}, []string{"localhost:9092", "kafka.example.com:9093"}
	for rule, tt := range map[string]struct {
		settings               Kafka
		encrypted, admitsOther bool
	}{
		"a remote broker": {Kafka{Brokers: remote}, true, true},
		"loopback":        {Kafka{Brokers: local}, false, false},
		"an authority":    {Kafka{Brokers: local, CACertificate: new("PEM")}, true, true},
		"turned off":      {Kafka{Brokers: remote, TLS: new(false)}, false, true},
	} {
		if encrypted, admits := tt.settings.Encrypted(), tt.settings.Admits("other.example.com"); encrypted != tt.encrypted || admits != tt.admitsOther {
			t.Errorf("%s: encrypted = %v, admits another host = %v", rule, encrypted, admits)
		}
	}
}
