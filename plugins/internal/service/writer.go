package service

import "github.com/langkern/langkern/core/plugin"

// Writer is the common part of a service's model that generates, and cannot score.
type Writer struct {
	*Client
	Writing Writing
}

// NewWriter checks the options, as New does, and makes no request.
func NewWriter(env plugin.Env, o Options, w Writing, v Vendor) (Writer, error) {
	client, err := New(env, o, v)
	if err != nil {
		return Writer{}, err
	}
	client.Notes = w.Notes()
	return Writer{client, w}, nil
}

// Traits says that the model takes one request at a time.
func (Writer) Traits() plugin.Traits { return plugin.Traits{Generates: true, Service: true, Batch: 1} }
