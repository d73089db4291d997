package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// maxReplyBytes is far above the size of any reply to the batches that are sent.
const maxReplyBytes = 64 << 20

var httpClient = newHTTPClient()

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	// A redirect is never followed, because it could take the key to another host.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: noRedirects}
}

// Post sends a JSON request to a path below the base address, and decodes the reply. The fields of the option extra
// override those of the request.
func (c *Client) Post(ctx context.Context, path string, request map[string]any, reply any) error {
	return c.PostWithoutExtra(ctx, path, mergeObjects(request, c.Extra), reply)
}

// mergeObjects returns a copy of base with the overrides applied. Two objects under one key are merged in turn.
func mergeObjects(base, overrides map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range overrides {
		innerBase, baseIsObject := base[key].(map[string]any)
		innerOverrides, overrideIsObject := value.(map[string]any)
		if baseIsObject && overrideIsObject {
			value = mergeObjects(innerBase, innerOverrides)
		}
		merged[key] = value
	}
	return merged
}

// PostWithoutExtra is [Client.Post], but it sends the request as it is.
func (c *Client) PostWithoutExtra(ctx context.Context, path string, request map[string]any, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	if err := c.send(r, reply); err != nil {
		return err
	}
	if c.AfterReply == nil {
		return nil
	}
	return c.AfterReply(ctx)
}

// Get decodes the JSON that the server has at a path below the base address. The path may begin with "../".
func (c *Client) Get(ctx context.Context, path string, reply any) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base.JoinPath(path).String(), nil)
	if err != nil {
		return err
	}
	return c.send(r, reply)
}

// send makes a request once, and decodes the reply.
func (c *Client) send(r *http.Request, reply any) error {
	c.addHeaders(r.Header)
	response, err := httpClient.Do(r)
	if err != nil {
		return c.connectionError(err)
	}
	defer func() { _ = response.Body.Close() }()
	c.reached.Store(true)

	body, err := c.readBody(response)
	if err != nil {
		return err
	}
	return c.decode(body, reply)
}

func (c *Client) addHeaders(header http.Header) {
	header.Set("User-Agent", "langkern")
	for name, value := range c.vendor.Headers {
		header.Set(name, value)
	}
	if c.key == "" {
		return
	}
	if strings.EqualFold(c.vendor.KeyHeader, "Authorization") {
		header.Set("Authorization", "Bearer "+c.key)
	} else {
		header.Set(c.vendor.KeyHeader, c.key)
	}
}

// readBody returns the body of a successful response, or the error that the response reports.
func (c *Client) readBody(response *http.Response) ([]byte, error) {
	body, readErr := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		return nil, fmt.Errorf("%s sent a reply of over %d MB", c.base.Host, maxReplyBytes>>20)
	}
	if c.key != "" && response.StatusCode != http.StatusOK {
		// The key is hidden before the message is shortened. The core would not recognise a part of it.
		body = bytes.ReplaceAll(body, []byte(c.key), []byte("[secret]"))
	}
	// A status such as 401 says more than the failure to read the rest of its body.
	if err := responseError(c.base.Host, response, body); err != nil {
		return nil, err
	}
	if readErr != nil {
		return nil, Transient("%s sent a reply that is cut short: %v", c.base.Host, readErr)
	}
	return body, nil
}

// decode takes broken JSON for a passing failure, and JSON of another shape for a final one.
func (c *Client) decode(body []byte, reply any) error {
	err := json.Unmarshal(body, reply)
	if err == nil {
		return nil
	}
	if errors.As(err, new(*json.SyntaxError)) {
		return formatError{Transient("%s sent a reply that is cut short, or is not JSON: %v", c.base.Host, err)}
	}
	return formatError{fmt.Errorf("%s sent a reply in another format than expected: %w", c.base.Host, err)}
}

// connectionError returns the error for a request that got no response. It is final if the address has never accepted
// a connection, because such an address is more likely wrong than busy.
func (c *Client) connectionError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if c.reached.Load() || wasDropped(err) {
		return Transient("the connection to %s failed: %v", c.base.Host, err)
	}
	return fmt.Errorf("%s cannot be reached: %w", c.base.Host, err)
}

// wasDropped reports whether an error is that of a connection which was made, and then broke.
func wasDropped(err error) bool {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true
	}
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && (failed.Op == "read" || failed.Op == "write")
}
