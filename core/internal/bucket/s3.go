package bucket

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// operationTimeout bounds one operation, including its retries.
const operationTimeout = 10 * time.Minute

// s3Bucket implements store.Storage. Each path that it is given is an address such as s3://BUCKET/KEY.
type s3Bucket struct {
	ctx    context.Context
	client *minio.Client
	name   string
}

// key returns the key of the object at an address.
func (b *s3Bucket) key(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, scheme+b.name), "/")
}

// do runs one operation under the timeout, and gives its error the form that package os would.
func (b *s3Bucket) do(operation, address string, work func(ctx context.Context, key string) error) error {
	ctx, cancel := context.WithTimeout(b.ctx, operationTimeout)
	defer cancel()
	err := work(ctx, b.key(address))
	if err == nil {
		return nil
	}
	switch {
	case minio.ToErrorResponse(err).Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist):
		// What is missing is a file on this machine, such as the token of an SSO login, and not the object.
		err = errors.New(err.Error())
	}
	return &fs.PathError{Op: operation, Path: address, Err: err}
}

func (b *s3Bucket) Get(address string) ([]byte, error) {
	var data []byte
	err := b.do("read", address, func(ctx context.Context, key string) error {
		body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		data, err = io.ReadAll(body)
		return errors.Join(err, body.Close())
	})
	return data, err
}

func (b *s3Bucket) Put(address string, data []byte) error {
	return b.do("write", address, func(ctx context.Context, key string) error {
		options := minio.PutObjectOptions{ContentType: contentType(key)}
		_, err := b.client.PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)), options)
		return err
	})
}

// contentType lets a browser open a report straight from the bucket.
func contentType(key string) string {
	switch path.Ext(key) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	case ".json":
		return "application/json"
	}
	return ""
}

func (b *s3Bucket) Has(address string) (bool, error) {
	err := b.do("find", address, func(ctx context.Context, key string) error {
		_, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (b *s3Bucket) Remove(address string) error {
	return b.do("remove", address, func(ctx context.Context, key string) error {
		return b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
}

// Move copies the object and then removes it, since S3 cannot rename one.
func (b *s3Bucket) Move(from, to string) error {
	err := b.do("move", from, func(ctx context.Context, key string) error {
		source := minio.CopySrcOptions{Bucket: b.name, Object: key}
		destination := minio.CopyDestOptions{Bucket: b.name, Object: b.key(to)}
		_, err := b.client.CopyObject(ctx, destination, source)
		return err
	})
	if err != nil {
		return err
	}
	return b.Remove(from)
}

func (b *s3Bucket) List(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := b.do("list", dir, func(ctx context.Context, key string) error {
		prefix := strings.TrimPrefix(key+"/", "/") // The top of the bucket has an empty prefix.
		options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}
		for object := range b.client.ListObjectsIter(ctx, b.name, options) {
			if object.Err != nil {
				return object.Err
			}
			if strings.HasSuffix(object.Key, "/") {
				continue // Some services list their folders too.
			}
			sizes[strings.TrimPrefix(object.Key, prefix)] = object.Size
		}
		return ctx.Err()
	})
	return sizes, err
}
