package classify

// This file starts a model's plugins.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/trust"
	"github.com/langkern/langkern/core/plugin"
)

// maxRestarts is how often a plugin is restarted for one batch. It is lower than a run's limit, because other
// callers wait meanwhile, and little is lost if a batch fails.
const maxRestarts = 2

// Options say how a classifier is opened. The zero value is right for most programs.
type Options struct {
	// Executable is the path of langkern. By default it is looked for on the PATH.
	Executable string
	// Trust lets a model that was made elsewhere start its commands and call its services. Those are then
	// remembered on this machine. A model needs no trust for any that a run on this machine has used.
	Trust bool
	// Getenv, if it is set, is used in place of [os.Getenv].
	Getenv func(string) string
	// Progress, if it is set, is called during downloads.
	Progress func(plugin.Progress)
}

// ErrUntrusted is wrapped by the error for a model that needs [Options.Trust].
var ErrUntrusted = errors.New("was not made on this machine")

// Open reads a model and starts its plugins. The path is as for [Read]. Close the classifier when you are done.
func Open(ctx context.Context, path string, o Options) (*Classifier, error) {
	m, err := Read(path)
	if err != nil {
		return nil, err
	}
	return m.Open(ctx, o)
}

// Open starts the model's plugins. The context limits only the start, and not the classifier's life.
func (m *Model) Open(ctx context.Context, o Options) (*Classifier, error) {
	h, session, err := m.startHost(ctx, o)
	if err != nil {
		return nil, err
	}
	opened, err := m.saved.Open(ctx, session)
	if err != nil {
		h.Close()
		return nil, m.asModelError(err)
	}
	return &Classifier{
		model:   opened,
		labels:  m.saved.AllLabels(),
		texts:   m.allSentences(),
		host:    h,
		session: session,
	}, nil
}

// startHost returns a host that the caller must close, and a session in which the model's components may be opened.
func (m *Model) startHost(ctx context.Context, o Options) (*host.Host, *host.Session, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	config, err := host.ConfigOf(ctx, cmp.Or(o.Executable, "langkern"))
	if err != nil {
		return nil, nil, err
	}
	config.Getenv = o.Getenv
	h, err := host.Start(ctx, config)
	if err != nil {
		return nil, nil, err
	}

	session := h.Session(host.SessionConfig{
		Task:        m.saved.Task(),
		Log:         zerolog.Nop(),
		Progress:    o.Progress,
		MaxRestarts: maxRestarts,
	})
	if err := m.checkTrust(ctx, session, o); err != nil {
		h.Close()
		return nil, nil, err
	}
	return h, session, nil
}

// checkTrust must be called before any of the model's commands is started, and before any text is sent.
func (m *Model) checkTrust(ctx context.Context, session *host.Session, o Options) error {
	unapproved := trust.Unapproved(trust.OfModel(ctx, m.saved, session), o.Getenv)
	if len(unapproved) == 0 {
		return nil
	}
	if o.Trust {
		trust.Approve(unapproved, o.Getenv)
		return nil
	}
	var lines []string
	for _, access := range unapproved {
		lines = append(lines, host.MaskSecrets(access.What))
	}
	return &ModelError{fmt.Errorf("%s %w, and it\n  %s", m.Path, ErrUntrusted, strings.Join(lines, "\n  "))}
}

// asModelError wraps an error in a [*ModelError] if the model is its cause, and otherwise returns it as it is.
// The model is the cause if it names an unknown plugin or a bad option, or if it fails its own checks.
func (m *Model) asModelError(err error) error {
	switch {
	case errors.Is(err, machine.ErrDamaged),
		errors.Is(err, machine.ErrNoTraining),
		errors.Is(err, machine.ErrChanged),
		errors.Is(err, machine.ErrNeedsPrivate),
		errors.As(err, new(*plugin.OptionError)),
		errors.As(err, new(*host.UnknownError)):
		return &ModelError{fmt.Errorf("%s: %w", m.Path, err)}
	}
	return err
}
