package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/hub"
	"github.com/langkern/langkern/internal/wire"
)

// Component is an open component of any kind. It outlives its plugin's process: after a crash it is opened
// again. The calls of each kind are in kinds.go, and are reached with [Component.AsModel] and its like.
type Component struct {
	Kind contract.Kind
	// Version is that of the component's plugin.
	Version string
	// SHA256 is the checksum of the plugin's program. It is empty for a built-in plugin.
	SHA256 string

	session    *Session
	def        *definition
	supervisor *supervisor
	retrier    retrier
	// pipeline is nil unless the component is a model, an embedder, or a judge that does not delegate.
	pipeline *pipeline
}

// newComponent finds a component's plugin, and prepares the request that opens the component there.
func (s *Session) newComponent(ctx context.Context, kind contract.Kind, choice component.Choice) (*Component, error) {
	controls, err := ControlsOf(choice)
	if err != nil {
		return nil, err
	}
	p, err := s.host.plugins.find(ctx, kind, choice.Plugin, controls)
	if err != nil {
		return nil, err
	}
	description, _ := p.describe(kind, choice.Plugin)

	def := &definition{
		kind:           kind,
		choice:         choice,
		controls:       controls,
		plugin:         p,
		description:    description,
		task:           taskFor(kind, s.Task),
		describeNested: s.describeNested,
	}
	request, err := s.openRequest(def)
	if err != nil {
		return nil, err
	}

	return &Component{
		Kind:       kind,
		Version:    p.version,
		SHA256:     p.sha256,
		session:    s,
		def:        def,
		supervisor: newSupervisor(s, p, request),
	}, nil
}

// taskFor returns the part of the task that a kind of component is given. All that a model, an embedder or a judge
// is given becomes part of its cache keys, and a saved classifier has only what an embedder or a kernel is given.
func taskFor(kind contract.Kind, task contract.Task) contract.Task {
	if kind == contract.KindProposer {
		return task
	}
	task.Prior = contract.Prior{} // no other kind needs the prompts, which may be many
	if kind == contract.KindJudge {
		task.Seed = 0
		return task
	}
	task.LabelDescriptions = nil
	task.LabelValues = nil
	return task
}

// openRequest returns what a plugin is sent to open a component. It has none of the host's own options.
func (s *Session) openRequest(def *definition) (wire.OpenRequest, error) {
	options, err := mergeObjects([]json.RawMessage{def.choice.Options}, ControlKeys()...)
	if err != nil {
		return wire.OpenRequest{}, err
	}
	// A plugin could not expand these paths itself, since it gets none of the variables that they may name.
	variables, err := s.host.secrets.variables(def.description, options, hub.ExpandPaths(s.host.config.Getenv))
	if err != nil {
		return wire.OpenRequest{}, err
	}
	return wire.OpenRequest{
		Kind:    def.kind,
		Name:    def.choice.Plugin,
		Options: options,
		Scope:   s.scope,
		Task:    def.task,
		State:   def.choice.State,
		Vars:    variables,
	}, nil
}

// configure completes the component with what its plugin said on opening it: its traits, and the defaults
// of its options. The component can be closed even if there is an error.
func (c *Component) configure(remote *wire.Remote) error {
	def := c.def
	def.traits = remote.Traits()
	options, optionsErr := mergeObjects([]json.RawMessage{def.choice.Options, remote.Options()})
	def.choice.Options = options

	var usualTimeout time.Duration
	if def.traits.Service || !def.plugin.builtin {
		usualTimeout = defaultTimeout
	}
	limits := def.controls.Limits
	timeout, timeoutErr := parseDuration("timeout", limits.Timeout, usualTimeout)
	backoff, backoffErr := parseDuration("backoff", limits.Backoff, defaultBackoff)

	c.supervisor.timeout = timeout
	c.supervisor.service = def.traits.Service
	c.retrier = retrier{retries: limits.retries(), backoff: backoff, log: c.session.Log}
	if def.hasPipeline() {
		c.pipeline = newPipeline(c)
	}
	return cmp.Or(timeoutErr, backoffErr, optionsErr)
}

// String implements [component.Instance].
func (c *Component) String() string { return c.def.String() }

// Choice implements [component.Instance].
func (c *Component) Choice() component.Choice { return c.def.choice }

// IsService reports whether the component sends its calls to a server.
func (c *Component) IsService() bool { return c.def.traits.Service }

// Identity returns what the component is. It works before Load.
func (c *Component) Identity() (Identity, error) { return c.def.identity() }

// HasFirstCode reports whether the component may still compute what it did in release 2ea3250, whose cache
// keys and run IDs named no code. It is false only for a built-in plugin whose engine has changed since. An
// outside plugin's past is not known.
func (c *Component) HasFirstCode() bool { return c.def.plugin.hasFirstCode() }

// Load implements [contract.Loader]. It does the work only once. Progress goes to the session, not to the caller.
func (c *Component) Load(ctx context.Context, _ func(contract.Progress)) (contract.Revision, error) {
	if c.pipeline != nil {
		return c.pipeline.load(ctx)
	}
	return c.supervisor.load(ctx)
}

// Revision returns what the component has loaded. It is empty before Load.
func (c *Component) Revision() contract.Revision { return c.supervisor.currentRevision() }

// Weights identifies what the component has loaded. It is empty before Load, and if there is nothing to load.
func (c *Component) Weights() string { return weightsOf(c.Revision()) }

// weightsOf prefers the fingerprint, which a server or the content of a model's folder gives, to the revision's ID.
func weightsOf(revision contract.Revision) string { return cmp.Or(revision.Fingerprint, revision.ID) }

// Fingerprint implements [component.Instance].
func (c *Component) Fingerprint() string {
	// An error only makes the fingerprint differ, and then a saved model checks more of its texts.
	identity, _ := c.Identity()
	return strings.TrimSpace(identity.Code + " " + c.Weights())
}

// Pinned returns the choice that opens this loaded component again, with the same weights and state.
func (c *Component) Pinned() (component.Choice, error) {
	choice := c.def.choice
	options, err := mergeObjects([]json.RawMessage{choice.Options, c.Revision().Pin})
	choice.Options = options
	if err != nil {
		return choice, fmt.Errorf("%s reported options that are no JSON object: %w", c, err)
	}
	return choice, nil
}

// OnEnd implements [wire.Scoped].
func (c *Component) OnEnd(cleanUp func()) { c.session.afterClose(cleanUp) }

// remoteCall is one request to a component in its plugin's process.
type remoteCall func(ctx context.Context, remote *wire.Remote) error

// call makes a call that is neither cached, limited nor counted. It has retries and restarts.
func (c *Component) call(ctx context.Context, request remoteCall) error {
	err := c.retrier.do(ctx, nil, func() error { return c.supervisor.call(ctx, request) })
	return c.flattenOptionError(err)
}

// callForResult is [Component.call] for a call that returns a value.
func callForResult[T any](
	ctx context.Context, c *Component, request func(context.Context, *wire.Remote) (T, error),
) (T, error) {
	var result T
	err := c.call(ctx, func(ctx context.Context, remote *wire.Remote) (err error) {
		result, err = request(ctx, remote)
		return err
	})
	return result, err
}

// flattenOptionError turns a [contract.OptionError] from a call into a plain error that names the component.
// An option can be traced to its line only while a spec is being checked. And if the error passed through
// another plugin, the option would be taken for one of that plugin's.
func (c *Component) flattenOptionError(err error) error {
	if optionErr, ok := errors.AsType[*contract.OptionError](err); ok {
		return fmt.Errorf("%s: %s", c, optionErr.Error())
	}
	return err
}
