package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const maxRedirects = 10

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
	err := r.retry(ctx, name, func() (progressed bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, r.client.metadataTimeout)
		defer cancel()
		response, err := r.request(ctx, http.MethodHead, r.fileURL(name), 0)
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

func (r *Repo) fileURL(name string) string {
	return r.url + "/resolve/" + r.escapedRevision() + "/" + (&url.URL{Path: name}).EscapedPath()
}

func (r *Repo) escapedRevision() string { return url.PathEscape(cmp.Or(r.commit, r.revision)) }

// request asks for a URL, from a byte offset on. If trying again may help, the error wraps [ErrUnreachable].
func (r *Repo) request(ctx context.Context, method, address string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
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
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, withoutNotExist(err))
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	_ = response.Body.Close()
	return nil, r.responseError(response)
}

// responseError interprets a response whose status is 400 or more. The hub names the cause in X-Error-Code, and
// explains it in X-Error-Message. A mirror or a proxy may send neither.
func (r *Repo) responseError(response *http.Response) error {
	code := response.Header.Get("X-Error-Code")
	status := response.Status
	if message := response.Header.Get("X-Error-Message"); message != "" {
		status += fmt.Sprintf(" (%q)", message)
	}
	answer := response.Request.URL.Host + " answered " + status

	switch {
	case code == "GatedRepo":
		return refusal(fmt.Sprintf(
			"%s is gated: accept its terms at %s, and set HF_TOKEN to a token of the same account; %s",
			r.name, r.url, answer))
	case code == "RevisionNotFound":
		return refusal(fmt.Sprintf("%s has no branch, tag or commit %q; %s", r.name, r.escapedRevision(), answer))
	case code == "RepoNotFound",
		response.StatusCode == http.StatusUnauthorized,
		response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("the hub answered %s for %s: %w", status, r.name, ErrRefused)
	case response.StatusCode == http.StatusNotFound && code == "EntryNotFound":
		return &missingError{answer: answer, commit: response.Header.Get("X-Repo-Commit")}
	case response.StatusCode == http.StatusNotFound:
		return &missingError{answer: answer}
	}

	err := fmt.Errorf("%w: %s", ErrUnreachable, answer)
	if wait, ok := requestedWait(response); ok {
		return &rateLimitError{error: err, wait: wait}
	}
	return err
}

// refusal is an [ErrRefused] whose exact cause is known.
type refusal string

func (e refusal) Error() string { return string(e) }
func (e refusal) Unwrap() error { return ErrRefused }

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
