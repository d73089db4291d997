// Package bucket keeps result folders in S3, or in any store that speaks its protocol.
package bucket

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/langkern/langkern/core/result"
)

const (
	scheme = "s3://"
	// patience bounds one operation, with its retries.
	patience = 10 * time.Minute
)

// Folder returns the result folder at a path, or at s3://BUCKET/PREFIX. A bucket's operations end with
// ctx. The error is a [*result.FolderError].
func Folder(ctx context.Context, location string, getenv func(string) string) (result.Folder, error) {
	rest, ok := strings.CutPrefix(location, scheme)
	if !ok && strings.Contains(location, "://") {
		return result.Folder{}, &result.FolderError{Err: fmt.Errorf("%s is neither a folder nor %sBUCKET/PREFIX", location, scheme)}
	} else if !ok {
		return result.Folder{Dir: location}, nil
	}
	name, prefix, _ := strings.Cut(rest, "/")
	s := &store{ctx: ctx, bucket: name}
	err := s3utils.CheckValidBucketName(name)
	if err == nil {
		s.client, err = connect(getenv)
	}
	if err != nil {
		return result.Folder{}, &result.FolderError{Err: fmt.Errorf("%s: %w", location, err)}
	}
	return result.Folder{Dir: scheme + name + strings.TrimSuffix(path.Clean("/"+prefix), "/"), Store: s}, nil
}

// connect reads the settings that AWS's own tools do. It makes no request.
func connect(getenv func(string) string) (*minio.Client, error) {
	endpoint, err := url.Parse(cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || (endpoint.Scheme != "http" && endpoint.Scheme != "https") || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("$AWS_ENDPOINT_URL must be http:// or https:// and a host, with no path")
	}
	keys := credentials.NewStaticV4(getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	if getenv("AWS_ACCESS_KEY_ID") == "" {
		keys = credentials.NewFileAWSCredentials(getenv("AWS_SHARED_CREDENTIALS_FILE"), getenv("AWS_PROFILE"))
	}
	if found, err := keys.GetWithContext(nil); err != nil || found.AccessKeyID == "" || found.SecretAccessKey == "" {
		return nil, errors.New("set $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY, or a profile in ~/.aws/credentials")
	}
	return minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))})
}

// store is a [result.Store].
type store struct {
	ctx    context.Context
	client *minio.Client
	bucket string
}

func (s *store) key(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, scheme+s.bucket), "/")
}

func (s *store) do(operation, path string, work func(ctx context.Context, key string) error) error {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	err := work(ctx, s.key(path))
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}

func (s *store) Get(path string) (data []byte, _ error) {
	err := s.do("read", path, func(ctx context.Context, key string) error {
		body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		data, err = io.ReadAll(body)
		return errors.Join(err, body.Close())
	})
	return data, err
}

func (s *store) Put(name string, data []byte) error {
	return s.do("write", name, func(ctx context.Context, key string) error {
		// With its type, a report opens in a browser straight from the bucket.
		kind := map[string]string{".html": "text/html; charset=utf-8", ".svg": "image/svg+xml", ".json": "application/json"}[path.Ext(key)]
		_, err := s.client.PutObject(ctx, s.bucket, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{ContentType: kind})
		return err
	})
}

func (s *store) Has(path string) bool {
	return s.do("find", path, func(ctx context.Context, key string) error {
		_, err := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
		return err
	}) == nil
}

func (s *store) Remove(path string) error {
	return s.do("remove", path, func(ctx context.Context, key string) error {
		return s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{})
	})
}

func (s *store) Move(from, to string) error {
	err := s.do("move", from, func(ctx context.Context, key string) error {
		_, err := s.client.CopyObject(ctx, minio.CopyDestOptions{Bucket: s.bucket, Object: s.key(to)}, minio.CopySrcOptions{Bucket: s.bucket, Object: key})
		return err
	})
	if err != nil {
		return err
	}
	return s.Remove(from)
}

func (s *store) List(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, s.do("list", dir, func(ctx context.Context, key string) error {
		prefix := strings.TrimPrefix(key+"/", "/")
		for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
			if object.Err != nil {
				return object.Err
			}
			// Some stores list their folders too.
			if !strings.HasSuffix(object.Key, "/") {
				sizes[strings.TrimPrefix(object.Key, prefix)] = object.Size
			}
		}
		return ctx.Err()
	})
}
