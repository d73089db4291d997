// Package service holds what the plugins for HTTP services share: the options, the client, and the reading of
// errors. It makes each request once, and says whether a failure may pass. The core owns retries, limits and the cache.
//
// Read this file first. The file request.go sends the requests, errors.go reads a service's errors, and
// declined.go picks out those that concern only one text. What models share is in generate.go and chat.go, and what
// embedders share is in embed.go.
package service

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/langkern/langkern/core/plugin"
)

// Options are the options that every service has.
type Options struct {
	Model    string         `json:"model" jsonschema:"required,minLength=1" jsonschema_description:"The service's name for the model"`
	BaseURL  string         `json:"base_url" jsonschema_description:"Another address than the service's own. No key is sent there unless api_key_env names one"`
	KeyEnv   string         `json:"api_key_env" jsonschema_description:"The environment variable that holds the key"`
	Revision string         `json:"revision" jsonschema_description:"Any text; for a service that does not say which model it has, a new one sets the cached replies aside"`
	Extra    map[string]any `json:"extra,omitempty" jsonschema_description:"Fields to add to each request"`
}

// Vendor says where a service is, and how it takes its key.
type Vendor struct {
	// BaseURL is the service's own address, and KeyEnv the variable that usually holds the key for it.
	BaseURL, KeyEnv string
	// KeyHeader is the header that gets the key. If it is Authorization, the key is sent as a bearer token.
	KeyHeader string
	// Headers are sent with every request.
	Headers map[string]string
}

// Client makes requests for one model at one address. It is a [plugin.Loader].
type Client struct {
	Options
	// Notes go to the run's summary.
	Notes []string
	// AfterReply, if it is set, is called after each successful POST. An error from it rejects the reply.
	AfterReply func(context.Context) error

	vendor Vendor
	base   *url.URL
	// keyEnv names the variable that key came from. It is empty if no key is to be sent.
	keyEnv, key string

	// reached is set once the server has answered anything.
	reached atomic.Bool
	// thinks is set once the model has been seen to think before it answers.
	thinks atomic.Bool
	// width is the length of the first vector that the server sent.
	width atomic.Int64
}

// New checks the options, and returns a client. It makes no request.
func New(env plugin.Env, o Options, vendor Vendor) (*Client, error) {
	base, err := url.Parse(cmp.Or(o.BaseURL, vendor.BaseURL))
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Host == "" {
		return nil, plugin.Invalid("base_url", "must be an address that begins with http:// or https://")
	}
	if base.User != nil {
		return nil, plugin.Invalid("base_url", "must not hold a password, which results would keep; use api_key_env")
	}

	// The vendor's usual key goes only to the vendor's own address.
	keyEnv := o.KeyEnv
	if keyEnv == "" && o.BaseURL == "" {
		keyEnv = vendor.KeyEnv
	}
	return &Client{
		Options: o,
		vendor:  vendor,
		base:    base,
		keyEnv:  keyEnv,
		key:     strings.TrimSpace(env.Vars[keyEnv]),
	}, nil
}

// Load checks that there is a key, if one is needed. It makes no request. The revision is the model's name, followed
// by "@" and the option revision if that is set.
func (c *Client) Load(context.Context, func(plugin.Progress)) (plugin.Revision, error) {
	if c.keyEnv != "" && c.key == "" {
		return plugin.Revision{}, plugin.Invalid("api_key_env",
			"$%s is not set; put the key there, or replay cached replies with --cache replay", c.keyEnv)
	}
	id := strings.TrimSuffix(c.Model+"@"+c.Revision, "@")
	return plugin.Revision{ID: id, Notes: c.Notes}, nil
}

// BasePath returns the path of the base address, without a slash at its end.
func (c *Client) BasePath() string { return strings.TrimSuffix(c.base.Path, "/") }

// Each answers a batch one request at a time. A model whose trait Batch is 1 gets only one from the core anyway.
func Each[In, Out any](ctx context.Context, batch []In, answer func(context.Context, In) (Out, error)) ([]Out, error) {
	var replies []Out
	for _, request := range batch {
		reply, err := answer(ctx, request)
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}
