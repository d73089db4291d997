package hub

import (
	"cmp"
	"context"
	"crypto/sha1" // git names small files by it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// attempts is how often in a row a request may fail without bringing a byte.
const attempts = 3

var checksumForm = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// remoteFile is what the hub says about a file.
type remoteFile struct {
	name, commit string
	// checksum is the SHA-256 of a large file, or git's hash of a small one.
	checksum string
	size     int64
}

// send requests a file. Failures that may pass wrap ErrUnreachable.
func (r *Repo) send(ctx context.Context, method, name string, from int64) (*http.Response, error) {
	address := r.url + "/resolve/" + url.PathEscape(cmp.Or(r.commit, r.revision)) + "/" + (&url.URL{Path: name}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "langkern")
	request.Header.Set("Accept-Encoding", "identity")
	if r.client.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.client.token)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 10 {
			return errors.New("too many redirects")
		}
		if next.URL.Host != via[0].URL.Host {
			// The details of a large file come with the redirect to its store, which gets no token.
			if method == http.MethodHead {
				return http.ErrUseLastResponse
			}
			next.Header.Del("Authorization")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if response.StatusCode < 400 {
		return response, nil
	}
	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the hub answered %s for %s: %w", response.Status, r.name, ErrRefused)
	}
	return nil, fmt.Errorf("%w: %s answered %s", ErrUnreachable, request.URL.Host, response.Status)
}

// retry repeats try while the hub is unreachable. A try that made progress is not counted.
func (r *Repo) retry(ctx context.Context, try func() (progressed bool, err error)) error {
	for failures := 0; ; {
		progressed, err := try()
		if failures++; progressed {
			failures = 0
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !errors.Is(err, ErrUnreachable) || failures == attempts {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(failures) * r.client.retryPause):
		}
	}
}

func (r *Repo) ask(ctx context.Context, name string) (remoteFile, error) {
	var header http.Header
	err := r.retry(ctx, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, r.client.askTimeout)
		defer cancel()
		response, err := r.send(ctx, http.MethodHead, name, 0)
		if err != nil {
			return false, err
		}
		header = response.Header
		return false, response.Body.Close()
	})
	if err != nil {
		return remoteFile{}, err
	}
	etag := cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag"))
	file := remoteFile{name: name, commit: header.Get("X-Repo-Commit"), checksum: strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)}
	file.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if err != nil || !commitHash.MatchString(file.commit) || !checksumForm.MatchString(file.checksum) {
		return file, fmt.Errorf("%w: the reply for %s has no commit, size or checksum; is a proxy answering in its place?", ErrUnreachable, name)
	}
	return file, nil
}

// fetch puts the file among the blobs, and links it at path.
func (r *Repo) fetch(ctx context.Context, file remoteFile, path string) error {
	blob := filepath.Join(r.dir, "blobs", file.checksum)
	lock := flock.New(filepath.Join(r.client.cache, ".locks", filepath.Base(r.dir), file.checksum+".lock"))
	for _, p := range []string{blob, path, lock.Path()} {
		if err := os.MkdirAll(filepath.Dir(p), 0o777); err != nil {
			return err
		}
	}
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := os.Stat(path); err == nil {
		return nil // another process held the lock for the same file
	}
	if _, err := os.Stat(blob); err != nil {
		if err := r.download(ctx, file, blob); err != nil {
			return err
		}
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	_ = os.Remove(path) // a link whose blob was deleted
	if os.Symlink(target, path) != nil {
		return os.Rename(blob, path) // Windows without the right to make links
	}
	return nil
}

func (r *Repo) download(ctx context.Context, file remoteFile, blob string) error {
	part, err := os.OpenFile(blob+".incomplete", os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return err
	}
	err = r.retry(ctx, func() (bool, error) { return r.resume(ctx, file, part) })
	var sum string
	if err == nil {
		sum, err = checksum(part, file)
	}
	if err = errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if sum != file.checksum {
		_ = os.Remove(part.Name())
		return fmt.Errorf("its checksum is %s, not %s; the damaged copy was deleted, so try again", sum, file.checksum)
	}
	return os.Rename(part.Name(), blob)
}

// resume adds to part what it still lacks.
func (r *Repo) resume(ctx context.Context, file remoteFile, part *os.File) (progressed bool, err error) {
	had, err := part.Seek(0, io.SeekEnd)
	if err != nil || had >= file.size {
		return false, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(r.client.stallTimeout, cancel)
	defer stall.Stop()
	response, err := r.send(ctx, http.MethodGet, file.name, had)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	done := had
	if response.StatusCode != http.StatusPartialContent {
		if done, err = part.Seek(0, io.SeekStart); err != nil {
			return false, err
		}
	}
	buffer := make([]byte, 256<<10)
	for reported := time.Now(); done < file.size; {
		n, readErr := response.Body.Read(buffer)
		stall.Reset(r.client.stallTimeout)
		if _, err := part.Write(buffer[:n]); err != nil {
			return false, err
		}
		if done += int64(n); done >= file.size || time.Since(reported) > 100*time.Millisecond {
			r.progress(file.name, done, file.size)
			reported = time.Now()
		}
		if readErr != nil && done < file.size {
			return done > had, fmt.Errorf("%w: the transfer broke off at byte %d, where the next try goes on: %w", ErrUnreachable, done, readErr)
		}
	}
	return true, nil
}

func checksum(part *os.File, file remoteFile) (string, error) {
	h := sha256.New()
	if len(file.checksum) == 2*sha1.Size {
		h = sha1.New()
		_, _ = fmt.Fprintf(h, "blob %d\x00", file.size)
	}
	if _, err := part.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	_, err := io.Copy(h, part)
	return hex.EncodeToString(h.Sum(nil)), err
}
