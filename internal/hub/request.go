package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// maxFailures is how many times in a row a request may fail without bringing a byte.
	maxFailures  = 3
	maxRedirects = 10
)

var checksumPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// metadata is what the hub says about a file.
type metadata struct {
	name   string
	commit string
	size   int64
	// checksum is the SHA-256 of a large file, or git's SHA-1 of a small one.
	checksum string
}

func (r *Repo) fetchMetadata(ctx context.Context, name string) (metadata, error) {
	var header http.Header
	err := r.retry(ctx, func() (progressed bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, r.client.metadataTimeout)
		defer cancel()
		response, err := r.request(ctx, http.MethodHead, name, 0)
		if err != nil {
			return false, err
		}
		header = response.Header
		return false, response.Body.Close()
	})
	if err != nil {
		return metadata{}, err
	}
	return parseMetadata(name, header)
}

func parseMetadata(name string, header http.Header) (metadata, error) {
	// For a large file the response is a redirect, and the X-Linked headers describe its target.
	etag := cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag"))
	length := cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length"))

	checksum := strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)
	commit := header.Get("X-Repo-Commit")
	size, err := strconv.ParseInt(length, 10, 64)
	if err != nil || !commitPattern.MatchString(commit) || !checksumPattern.MatchString(checksum) {
		return metadata{}, fmt.Errorf(
			"%w: the reply for %s has no commit, size or checksum; is a proxy answering in its place?",
			ErrUnreachable, name)
	}
	return metadata{name: name, commit: commit, size: size, checksum: checksum}, nil
}

// request asks for a file, from a byte offset on. If trying again may help, the error wraps [ErrUnreachable].
func (r *Repo) request(ctx context.Context, method, name string, offset int64) (*http.Response, error) {
	revision := url.PathEscape(cmp.Or(r.commit, r.revision))
	path := (&url.URL{Path: name}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, method, r.url+"/resolve/"+revision+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "langkern")
	// Without compression, sizes and offsets are those of the file itself.
	request.Header.Set("Accept-Encoding", "identity")
	if r.client.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.client.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}

	client := http.Client{CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}

	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the hub answered %s for %s: %w", response.Status, r.name, ErrRefused)
	default:
		return nil, fmt.Errorf("%w: %s answered %s", ErrUnreachable, request.URL.Host, response.Status)
	}
}

// checkRedirect handles the redirect from the hub to the host that stores a large file. That host must not get the
// user's token. A request for metadata stops at the redirect, whose own headers have the answer.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	original := via[0]
	if next.URL.Host == original.URL.Host {
		return nil
	}
	if original.Method == http.MethodHead {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Authorization")
	return nil
}

// retry repeats try for as long as it fails with [ErrUnreachable], up to maxFailures times in a row. A try that made
// progress starts the count again.
func (r *Repo) retry(ctx context.Context, try func() (progressed bool, err error)) error {
	failures := 0
	for {
		progressed, err := try()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if progressed {
			failures = 0
		} else {
			failures++
		}
		if !errors.Is(err, ErrUnreachable) || failures == maxFailures {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(failures) * r.client.retryPause):
		}
	}
}
