// Package bucket keeps result folders in S3, or in any service that speaks its protocol.
//
// bucket.go opens a folder from its location and the environment, and s3.go has the operations on its files.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/langkern/langkern/core/internal/store"
)

const (
	scheme          = "s3://"
	defaultEndpoint = "https://s3.amazonaws.com"
)

// Folder returns the result folder at a location, which is a path on the disk or s3://BUCKET/PREFIX. It makes no
// request. Later operations on a bucket are cancelled when ctx is. The error is a [*store.FolderError].
func Folder(ctx context.Context, location string, getenv func(string) string) (store.Folder, error) {
	if !strings.Contains(location, "://") {
		return store.Folder{Dir: location}, nil
	}
	address, isS3 := strings.CutPrefix(location, scheme)
	if !isS3 {
		err := fmt.Errorf("%s is neither a folder nor %sBUCKET/PREFIX", location, scheme)
		return store.Folder{}, &store.FolderError{Err: err}
	}

	name, prefix, _ := strings.Cut(address, "/")
	bucket, err := open(ctx, name, getenv)
	if err != nil {
		return store.Folder{}, &store.FolderError{Err: fmt.Errorf("%s: %w", location, err)}
	}
	cleanPrefix := strings.TrimSuffix(path.Clean("/"+prefix), "/")
	return store.Folder{Dir: scheme + name + cleanPrefix, Bucket: bucket}, nil
}

// open reads the same environment variables as AWS's own tools.
func open(ctx context.Context, name string, getenv func(string) string) (*s3Bucket, error) {
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, err
	}
	endpoint, err := findEndpoint(getenv)
	if err != nil {
		return nil, err
	}
	keys, err := findCredentials(getenv)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:  keys,
		Secure: endpoint.Scheme == "https",
		Region: cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")),
	})
	if err != nil {
		return nil, err
	}
	return &s3Bucket{ctx: ctx, client: client, name: name}, nil
}

var errEndpoint = errors.New("$AWS_ENDPOINT_URL must be http:// or https:// and a host, with no path")

func findEndpoint(getenv func(string) string) (*url.URL, error) {
	address := cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"), defaultEndpoint)
	endpoint, err := url.Parse(address)
	if err != nil {
		return nil, errEndpoint
	}
	isHTTP := endpoint.Scheme == "http" || endpoint.Scheme == "https"
	hasPath := strings.Trim(endpoint.Path, "/") != ""
	if !isHTTP || endpoint.Host == "" || hasPath {
		return nil, errEndpoint
	}
	return endpoint, nil
}

// findCredentials takes the keys from the environment if it has any, and otherwise from the credentials file.
func findCredentials(getenv func(string) string) (*credentials.Credentials, error) {
	var keys *credentials.Credentials
	if id := getenv("AWS_ACCESS_KEY_ID"); id != "" {
		keys = credentials.NewStaticV4(id, getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	} else {
		keys = credentials.NewFileAWSCredentials(getenv("AWS_SHARED_CREDENTIALS_FILE"), getenv("AWS_PROFILE"))
	}
	found, err := keys.GetWithContext(nil)
	const advice = "set $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY, or a profile in ~/.aws/credentials"
	if err != nil {
		return nil, fmt.Errorf("the AWS profile gave no keys: %s; %s", profileProblem(err), advice)
	}
	if found.AccessKeyID == "" || found.SecretAccessKey == "" {
		return nil, errors.New(advice)
	}
	return keys, nil
}

// syntaxErrorPattern matches the errors of minio-go's INI parser that quote a line, which may have a secret key in it.
// Most of them have no type of their own.
var syntaxErrorPattern = regexp.MustCompile(
	`key-value delimiter not found|empty key name|unclosed section|missing closing key quote`)

// profileProblem says why a profile gave no keys. It returns text, because a missing credentials file must not be taken
// for a missing result.
func profileProblem(err error) string {
	if syntaxErrorPattern.MatchString(err.Error()) {
		return "a line of its file is not of the form [PROFILE] or KEY = VALUE"
	}
	return err.Error()
}
