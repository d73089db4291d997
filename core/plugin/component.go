package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/invopop/jsonschema"
)

// Kind is the job that a component does.
type Kind string

// The kinds of component.
const (
	KindModel    Kind = "model"
	KindEmbedder Kind = "embedder"
	KindProposer Kind = "proposer"
	KindKernel   Kind = "kernel"
	KindSolver   Kind = "solver"
)

// Description is what a plugin says about one of its components.
type Description struct {
	Kind Kind
	// Name is what a spec writes after `plugin:`.
	Name    string
	Summary string
	// Schema is a JSON Schema of the options.
	Schema json.RawMessage
	// Env names the environment variables that the component reads. A plugin's process inherits
	// almost none: these arrive in [Env.Vars].
	Env []string
	// Code changes whenever the component's code does. If it is empty, [Serve] gives the executable's checksum.
	Code string
	// TaskUse says whether [Env.Task] can change the replies of a model or an embedder.
	TaskUse TaskUse
}

// TaskUse says whether a component looks at the task. Cached replies are shared between tasks, and between
// seeds, only if it is [TaskIgnored].
type TaskUse string

// The uses of a task.
const (
	TaskUseUnknown TaskUse = ""
	TaskRead       TaskUse = "reads"
	TaskIgnored    TaskUse = "ignores"
)

// Traits are what an open component can do. A component with a method Traits declares them all;
// for any other they follow from the interfaces that it has.
type Traits struct {
	// Generates, Scores and Fits say that it is a [Generator], a [Scorer] or a [Fitter]. For a
	// [Proposer], Scores says that Density works.
	Generates, Scores, Fits bool
	// Batch, if not 0, is the most requests that a model or an embedder takes in one call. Service says
	// that its calls go to a server, so several may be under way, and a late one may be made again.
	Batch   int
	Service bool
	// Approximate says that a model's scores, or a proposer's density, are not quite the probabilities
	// that texts are drawn with.
	Approximate bool

	// Q describes a proposer's density. OwnPrior says that a [QPrior] one needs no seed prompts, and
	// Unlabelled that it takes no notice of a move's label.
	Q                    Q
	OwnPrior, Unlabelled bool
	// Shows is how many support vectors of each label a proposer wants in [Move.Support].
	Shows int

	// Reads says what an embedder takes.
	Reads Reads
	// Maps and Stationary say that a kernel is a [Mapper], or [Stationary].
	Maps, Stationary bool

	// Tasks are those that a solver serves. None means classification.
	Tasks []TaskType
	// Sparse says that a solver gives no weight to a point with margin 1 or more.
	Sparse bool
	// Features and Variance say that it is a [FeatureSolver], or a [VarianceSolver].
	Features, Variance bool
	// Landmarks, if not 0, is how many landmarks a [FeatureSolver] wants in place of a Gram matrix.
	Landmarks int
}

// Env is what a component is opened with, beside its options.
type Env struct {
	// Task is empty outside a run.
	Task Task
	// State is what [Fitter] returned, if it has been called.
	State []byte
	// Vars holds those of [Description.Env] that are set, and the one that an option api_key_env names.
	Vars map[string]string
	// Core opens other components.
	Core Core
}

// Core opens components for a plugin. The core loads and closes them, and accounts for their use.
type Core interface {
	// Model returns an entry of the spec's models.
	Model(ctx context.Context, name string) (*Remote, error)
	// Open returns any component, given its options as a JSON object and its fitted state, if any.
	Open(ctx context.Context, kind Kind, name string, options json.RawMessage, state []byte) (*Remote, error)
}

// Loader is a component with slow preparations, such as a download. Load is called before any work.
type Loader interface {
	Load(ctx context.Context, report func(Progress)) (Revision, error)
}

// Progress says how many bytes of something are done.
type Progress struct {
	What        string
	Done, Total int64
}

// Revision identifies what a component loaded.
type Revision struct {
	// ID changes whenever the weights do. The core caches the replies of a model or an embedder that has one.
	ID string
	// Fingerprint, if it is not empty, identifies the weights more exactly than ID, and takes its place in
	// cache keys. It is a checksum of the files in a model's folder, or what a server says of its model.
	Fingerprint string
	// Unreachable says that the server that would give the fingerprint did not answer. The core then uses the
	// last one that it saw, so the component must fail a call if the server turns out to have a fingerprint.
	Unreachable bool
	// Arithmetic names whatever else decides the last bits, such as precision and instruction set.
	Arithmetic string
	// Pin is a JSON object of the options that ask for the same revision again, from any folder.
	Pin json.RawMessage
	// LabelledRows and UnlabelledRows count the texts that it read from a user's file, whose SHA-256 is then ID.
	LabelledRows, UnlabelledRows int
	// Notes are what a reader of the run's score should know.
	Notes []string
}

// OptionError blames one option, which lets the core point at a line of the spec.
type OptionError struct {
	Option, Message string
}

func (e *OptionError) Error() string { return e.Option + ": " + e.Message }

// Invalid returns an [OptionError].
func Invalid(option, format string, args ...any) error {
	return &OptionError{Option: option, Message: fmt.Sprintf(format, args...)}
}

// TransientError is a failure that may pass, such as a rate limit. The core makes the call again,
// after After if that is not 0. Any other error is final.
type TransientError struct {
	Message string
	After   time.Duration
}

func (e *TransientError) Error() string { return e.Message }

// Component is one thing that a plugin offers.
type Component struct {
	Description
	defaults any
	open     func(ctx context.Context, env Env, options []byte) (instance any, resolved []byte, err error)
}

// WithEnv returns the component, asking for these environment variables.
func (c Component) WithEnv(names ...string) Component {
	c.Env = names
	return c
}

// IgnoringTask returns the component, with the promise that its replies do not depend on [Env.Task].
func (c Component) IgnoringTask() Component {
	c.TaskUse = TaskIgnored
	return c
}

// NewModel describes a model. What open returns must be a [Generator], a [Scorer] or both.
//
// Here and for the other kinds, O is a struct whose json and jsonschema tags define the options,
// and open gets the defaults overlaid with the spec's values. A string tagged
// `jsonschema_extras:"$comment=path"` arrives as an absolute path if it names a file or folder.
func NewModel[O any](name, summary string, defaults O, open func(context.Context, Env, O) (any, error)) Component {
	return newComponent(KindModel, name, summary, defaults, open)
}

// NewEmbedder describes an embedder.
func NewEmbedder[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Embedder, error)) Component {
	return newComponent(KindEmbedder, name, summary, defaults, open)
}

// NewProposer describes a proposer.
func NewProposer[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Proposer, error)) Component {
	return newComponent(KindProposer, name, summary, defaults, open)
}

// NewKernel describes a kernel.
func NewKernel[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Kernel, error)) Component {
	return newComponent(KindKernel, name, summary, defaults, open)
}

// NewSolver describes a solver.
func NewSolver[O any](name, summary string, defaults O, open func(context.Context, Env, O) (Solver, error)) Component {
	return newComponent(KindSolver, name, summary, defaults, open)
}

func newComponent[O, I any](kind Kind, name, summary string, defaults O, open func(context.Context, Env, O) (I, error)) Component {
	return Component{
		Description: Description{Kind: kind, Name: name, Summary: summary},
		defaults:    defaults,
		open: func(ctx context.Context, env Env, given []byte) (any, []byte, error) {
			// The defaults go through JSON too, so that instances share no slice or map.
			base, err := json.Marshal(defaults)
			if err != nil {
				return nil, nil, err
			}
			var options O
			for _, layer := range [][]byte{base, given} {
				decoder := json.NewDecoder(bytes.NewReader(layer))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(&options); err != nil && len(layer) > 0 {
					return nil, nil, fmt.Errorf("options of %s: %w", name, err)
				}
			}
			instance, err := open(ctx, env, options)
			if err != nil {
				return nil, nil, err
			}
			resolved, err := json.Marshal(options) // only now does a nested component have its defaults
			return instance, resolved, err
		},
	}
}

// describe fills in the schema, with each option's default.
func (c Component) describe() (Description, error) {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true}
	schema := reflector.Reflect(c.defaults)
	data, err := json.Marshal(c.defaults)
	if err != nil {
		return Description{}, err
	}
	var defaults map[string]json.RawMessage
	if err := json.Unmarshal(data, &defaults); err != nil {
		return Description{}, fmt.Errorf("the options of %s must be a struct: %w", c.Name, err)
	}
	for name, value := range defaults {
		if property, ok := schema.Properties.Get(name); ok && string(value) != "null" {
			property.Default = value
		}
	}
	c.Schema, err = json.Marshal(schema)
	return c.Description, err
}

func traitsOf(instance any) Traits {
	if declared, ok := instance.(interface{ Traits() Traits }); ok {
		return declared.Traits()
	}
	var t Traits
	_, t.Generates = instance.(Generator)
	_, t.Scores = instance.(Scorer)
	_, t.Fits = instance.(Fitter)
	_, t.Maps = instance.(Mapper)
	_, t.Stationary = instance.(Stationary)
	return t
}
