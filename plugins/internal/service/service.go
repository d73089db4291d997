// Package service holds what the plugins for HTTP services share. It makes each request once, and
// says whether a failure may pass: the core owns retries, limits and the cache.
package service

import (
	"bytes"
	"cmp"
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
	"sync/atomic"

	"github.com/langkern/langkern/core/plugin"
)

// maxReplyBytes is far above any reply to the batches that are sent.
const maxReplyBytes = 64 << 20

// Options are those of every service.
type Options struct {
	Model    string         `json:"model" jsonschema:"required,minLength=1" jsonschema_description:"The service's name for the model"`
	BaseURL  string         `json:"base_url" jsonschema_description:"Another address than the service's own. No key is sent there unless api_key_env names one"`
	KeyEnv   string         `json:"api_key_env" jsonschema_description:"The environment variable that holds the key"`
	Revision string         `json:"revision" jsonschema_description:"Any text; for a service that does not say which model it has, a new one sets the cached replies aside"`
	Extra    map[string]any `json:"extra,omitempty" jsonschema_description:"Fields to add to each request"`
}

// Vendor is a service's own address, and how it takes its key.
type Vendor struct {
	BaseURL, KeyEnv string
	// KeyHeader gets the bare key, or as Authorization a bearer token.
	KeyHeader string
	Headers   map[string]string
}

// Client is one model at one address. It is a [plugin.Loader].
type Client struct {
	Options
	vendor      Vendor
	base        *url.URL
	keyEnv, key string
	http        *http.Client
	// Notes go to the run's summary.
	Notes []string
	// AfterReply, if set, may refuse each reply that has come.
	AfterReply func(context.Context) error
	// reached is set once the server has answered anything.
	reached atomic.Bool
	// width is the length of the first vector that the server sent.
	width atomic.Int64
}

// New checks the options. It makes no request.
func New(env plugin.Env, o Options, v Vendor) (*Client, error) {
	base, err := url.Parse(cmp.Or(o.BaseURL, v.BaseURL))
	switch {
	case err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "":
		return nil, plugin.Invalid("base_url", "must be an address that begins with http:// or https://")
	case base.User != nil:
		return nil, plugin.Invalid("base_url", "must not hold a password, which results would keep; use api_key_env")
	}
	c := &Client{Options: o, vendor: v, base: base, keyEnv: o.KeyEnv}
	if o.BaseURL == "" {
		c.keyEnv = cmp.Or(o.KeyEnv, v.KeyEnv)
	}
	c.key = strings.TrimSpace(env.Vars[c.keyEnv])
	// A redirect could take the key elsewhere.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = 64
	return t
}()

// Load checks that there is a key. It makes no request either.
func (c *Client) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	if c.keyEnv != "" && c.key == "" {
		return plugin.Revision{}, plugin.Invalid("api_key_env", "$%s is not set; put the key there, or replay cached replies with --cache replay", c.keyEnv)
	}
	return plugin.Revision{ID: strings.TrimSuffix(c.Model+"@"+c.Revision, "@"), Notes: c.Notes}, nil
}

// Post sends a request with the extra fields added, and decodes the reply.
func (c *Client) Post(ctx context.Context, path string, request map[string]any, reply any) error {
	return c.PostPlain(ctx, path, merged(request, c.Extra), reply)
}

func merged(under, over map[string]any) map[string]any {
	out := maps.Clone(under)
	for key, value := range over {
		inner, isObject := value.(map[string]any)
		if old, wasObject := under[key].(map[string]any); isObject && wasObject {
			value = merged(old, inner)
		}
		out[key] = value
	}
	return out
}

// PostPlain is Post without the extra fields.
func (c *Client) PostPlain(ctx context.Context, path string, request map[string]any, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	if err := c.send(r, reply); err != nil || c.AfterReply == nil {
		return err
	}
	return c.AfterReply(ctx)
}

// Get decodes what the server has at a path below the base address. The path may begin with "../".
func (c *Client) Get(ctx context.Context, path string, reply any) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base.JoinPath(path).String(), nil)
	if err != nil {
		return err
	}
	return c.send(r, reply)
}

// BasePath returns the path of the base address, without a slash at its end.
func (c *Client) BasePath() string { return strings.TrimSuffix(c.base.Path, "/") }

func (c *Client) send(r *http.Request, reply any) error {
	r.Header.Set("User-Agent", "langkern")
	for name, value := range c.vendor.Headers {
		r.Header.Set(name, value)
	}
	if c.key != "" && strings.EqualFold(c.vendor.KeyHeader, "Authorization") {
		r.Header.Set("Authorization", "Bearer "+c.key)
	} else if c.key != "" {
		r.Header.Set(c.vendor.KeyHeader, c.key)
	}

	response, err := c.http.Do(r)
	if err != nil {
		return c.unreached(err)
	}
	defer func() { _ = response.Body.Close() }()
	c.reached.Store(true)
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(data) > maxReplyBytes {
		return fmt.Errorf("%s sent a reply of over %d MB", c.base.Host, maxReplyBytes>>20)
	}
	if c.key != "" && response.StatusCode != http.StatusOK {
		// Before it is shortened, which could leave a part that the core would not recognise.
		data = bytes.ReplaceAll(data, []byte(c.key), []byte("[secret]"))
	}
	if fault := readFault(c.base.Host, response, data); fault != nil {
		return fault.classified()
	}
	if err != nil {
		return Transient("%s sent a reply that is cut short: %v", c.base.Host, err)
	}
	err = json.Unmarshal(data, reply)
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*json.SyntaxError)):
		passing := Transient("%s sent a reply that is cut short, or is not JSON: %v", c.base.Host, err)
		return formatError{passing}
	}
	return formatError{fmt.Errorf("%s sent a reply in another format than expected: %w", c.base.Host, err)}
}

// formatError is a whole reply that cannot be decoded.
type formatError struct{ error }

func (e formatError) Unwrap() error { return e.error }

// NotOffered reports whether an error means that the server is up, and has no such route as was asked for.
func NotOffered(err error) bool {
	return errors.As(err, new(*Fault)) || errors.As(err, new(formatError))
}

// unreached gives up at once on an address that has never been connected to: it is more likely
// wrong than busy.
func (c *Client) unreached(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	op, onTheWire := errors.AsType[*net.OpError](err)
	dropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || (onTheWire && (op.Op == "read" || op.Op == "write"))
	if c.reached.Load() || dropped {
		return Transient("the connection to %s failed: %v", c.base.Host, err)
	}
	return fmt.Errorf("%s cannot be reached: %w", c.base.Host, err)
}

// Transient returns an error that the core will try again after.
func Transient(format string, args ...any) error {
	return &plugin.TransientError{Message: fmt.Sprintf(format, args...)}
}

// IsTransient reports whether a failure may pass.
func IsTransient(err error) bool { return errors.As(err, new(*plugin.TransientError)) }

// Each answers a batch one request at a time. The core sends a service only one.
func Each[In, Out any](ctx context.Context, batch []In, answer func(context.Context, In) (Out, error)) (out []Out, _ error) {
	for _, request := range batch {
		reply, err := answer(ctx, request)
		if err != nil {
			return nil, err
		}
		out = append(out, reply)
	}
	return out, nil
}
