package api

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// Files is a place for the files of views.
type Files struct {
	Folder *string `json:"folder,omitzero" doc:"A folder on the runtime's machine: a name, in the folder files of the runtime's home, or a full path in or under a folder that the runtime's --allow-folder names. It is created with the first view. Set exactly one of folder, s3 and azure."`
	S3     *S3     `json:"s3,omitzero" doc:"A bucket of Amazon S3, or of a store that speaks its API. Set exactly one of folder, s3 and azure."`
	Azure  *Azure  `json:"azure,omitzero" doc:"A container of Azure Blob Storage or Data Lake Storage Gen 2. Set exactly one of folder, s3 and azure."`
}

// S3 is a bucket.
type S3 struct {
	URL             string  `json:"url" doc:"The service's address without the bucket, such as https://s3.eu-west-1.amazonaws.com."`
	Region          string  `json:"region" doc:"The bucket's region, such as eu-west-1. Stores that have none usually take us-east-1."`
	Bucket          string  `json:"bucket" doc:"The bucket, which must exist."`
	Prefix          *string `json:"prefix,omitzero" doc:"The folder within the bucket, such as raw/pi. Default: its top."`
	AccessKeyID     string  `json:"access_key_id" doc:"The id of an access key that may list the bucket, and get, put and delete objects under the prefix."`
	SecretAccessKey *string `json:"secret_access_key_wo,omitzero" writeOnly:"true" doc:"The access key's secret. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
	Connection
}

// Azure is a container.
type Azure struct {
	URL       string     `json:"url" doc:"The storage account's Blob address without the container, such as https://plant.blob.core.windows.net, also for a data lake."`
	Container string     `json:"container" doc:"The container or file system, which must exist."`
	Prefix    *string    `json:"prefix,omitzero" doc:"The folder within the container, such as raw/pi. Default: its top."`
	OAuth     *OAuth     `json:"oauth,omitzero" doc:"Login as an Entra ID application with the role Storage Blob Data Contributor. Set exactly one of oauth and shared_key."`
	SharedKey *SharedKey `json:"shared_key,omitzero" doc:"Login with one of the storage account's keys. Set exactly one of oauth and shared_key."`
	Connection
}

// SharedKey is a storage account's key.
type SharedKey struct {
	Account string  `json:"account" doc:"The storage account's name."`
	Key     *string `json:"key_wo,omitzero" writeOnly:"true" doc:"The key, in base64 as Azure shows it. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
}

const longestPrefix = 512

var (
	bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	plainWord  = regexp.MustCompile(`^[\w.@+=-]{1,128}$`)
	badPrefix  = regexp.MustCompile(`//|\./|\\|\pC`)
)

// HasPath reports whether the folder is given by its full path.
func (s *Files) HasPath() bool { return fullPath.MatchString(Or(s.Folder, "")) }

func (s *Files) validate(p *Problems, at Path) {
	switch {
	case s.Folder != nil && s.S3 == nil && s.Azure == nil:
		s.checkFolder(p, at.At("folder"))
	case s.Folder == nil && s.S3 != nil && s.Azure == nil:
		s.S3.validate(p, at.At("s3"))
	case s.Folder == nil && s.S3 == nil && s.Azure != nil:
		s.Azure.validate(p, at.At("azure"))
	default:
		p.Add(at, "set exactly one of folder, s3 and azure")
	}
}

func (s *Files) checkFolder(p *Problems, at Path) {
	if s.HasPath() {
		p.checkPath(at, *s.Folder+"/")
	} else if !fileName.MatchString(*s.Folder) || reservedFile.MatchString(*s.Folder) {
		p.Add(at, `%q is neither a full path nor a plain folder name; use up to 100 ASCII letters, digits, "_", and inner "-" and ".", such as "exports"`, *s.Folder)
	}
}

func (s *S3) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkConnection(p, at)
	p.checkBucket(at.At("bucket"), s.Bucket)
	p.checkPrefix(at.At("prefix"), s.Prefix)
	p.checkWord(at.At("region"), s.Region)
	p.checkWord(at.At("access_key_id"), s.AccessKeyID)
	if u, err := url.Parse(s.URL); err == nil && (strings.Trim(u.Path, "/") != "" || strings.HasPrefix(u.Host, s.Bucket+".s3")) {
		p.Add(at.At("url"), "the address holds a bucket or a path; give the service's alone, such as https://s3.eu-west-1.amazonaws.com")
	}
}

func (s *Azure) validate(p *Problems, at Path) {
	s.checkURL(p, at.At("url"), s.URL)
	s.checkConnection(p, at)
	p.checkBucket(at.At("container"), s.Container)
	p.checkPrefix(at.At("prefix"), s.Prefix)
	if strings.Contains(s.URL, ".dfs.core.") {
		p.Add(at.At("url"), `a data lake is written through its Blob address; write ".blob." in place of ".dfs."`)
	} else if u, err := url.Parse(s.URL); err == nil && strings.Contains(u.Host, ".blob.core.") && strings.Trim(u.Path, "/") != "" {
		p.Add(at.At("url"), "the address holds a container or a path; give the account's alone, and the rest in container and prefix")
	}
	switch {
	case (s.OAuth == nil) == (s.SharedKey == nil):
		p.Add(at, "set exactly one of oauth and shared_key")
	case s.OAuth != nil:
		s.checkURL(p, at.At("oauth", "token_url"), s.OAuth.TokenURL)
		p.checkRequired(at.At("oauth", "client_id"), s.OAuth.ClientID)
	default:
		p.checkWord(at.At("shared_key", "account"), s.SharedKey.Account)
		if _, err := s.SharedKey.Bytes(); err != nil {
			p.Add(at.At("shared_key", "key_wo"), "this is not base64; give the account's key alone, not a connection string or a SAS token")
		}
	}
}

// Bytes returns the key itself.
func (k *SharedKey) Bytes() ([]byte, error) { return base64.StdEncoding.DecodeString(Or(k.Key, "")) }

func (p *Problems) checkBucket(at Path, name string) {
	if !bucketName.MatchString(name) {
		p.Add(at, `%q is not a valid name; give it alone, as 3 to 63 lower-case letters, digits, "-" and ".", and any folder in prefix`, name)
	}
}

// checkWord never repeats the text, which may be a secret in the wrong place.
func (p *Problems) checkWord(at Path, text string) {
	if !plainWord.MatchString(text) {
		p.Add(at, "this is empty or has a character that it cannot have, such as a space; check it")
	}
}

// KeyPrefix returns what starts the name of each object under a prefix: nothing, or a path that ends in "/".
func KeyPrefix(prefix *string) string {
	return strings.TrimPrefix(strings.Trim(Or(prefix, ""), "/")+"/", "/")
}

func (p *Problems) checkPrefix(at Path, prefix *string) {
	if key := KeyPrefix(prefix); badPrefix.MatchString(key) || len(key) > longestPrefix {
		p.Add(at, `this is not a plain prefix; give up to %d bytes of folder names parted by "/", none of them empty or ending in "."`, longestPrefix)
	}
}

func (s *Files) secrets() map[string]**string {
	var under string
	var own map[string]**string
	switch {
	case s.S3 != nil:
		under, own = "s3.", s.S3.withConnectionSecrets(map[string]**string{"secret_access_key_wo": &s.S3.SecretAccessKey})
	case s.Azure != nil:
		under, own = "azure.", s.Azure.withConnectionSecrets(map[string]**string{})
		if s.Azure.OAuth != nil {
			own["oauth.client_secret_wo"] = &s.Azure.OAuth.ClientSecret
		}
		if s.Azure.SharedKey != nil {
			own["shared_key.key_wo"] = &s.Azure.SharedKey.Key
		}
	}
	fields := map[string]**string{}
	for path, field := range own {
		fields[under+path] = field
	}
	return fields
}

func (s *Files) hosts(at Path) []Host {
	switch {
	case s.S3 != nil:
		return s.S3.webHosts(at.At("s3"), s.S3.URL, "")
	case s.Azure != nil:
		return s.Azure.webHosts(at.At("azure"), s.Azure.URL, Or(s.Azure.OAuth, OAuth{}).TokenURL)
	}
	return nil
}

func (*Files) defaultConcurrency() int { return 8 }
func (*Files) rules() *mapping.Rules   { return nil }

func (s *Files) ways() map[string]bool {
	return map[string]bool{"S3": s.S3 != nil, "Azure": s.Azure != nil, "folder": s.Folder != nil}
}
