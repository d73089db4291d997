package contract

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Kind is the job that a component does.
type Kind string

// These are the kinds of component.
const (
	KindModel    Kind = "model"
	KindEmbedder Kind = "embedder"
	KindProposer Kind = "proposer"
	KindJudge    Kind = "judge"
	KindKernel   Kind = "kernel"
	KindSolver   Kind = "solver"
)

// Description is what a plugin says about one of its components.
type Description struct {
	Kind Kind
	// Name is what a spec writes after "plugin:".
	Name string
	// Summary says in one line what the component does.
	Summary string
	// Schema is a JSON Schema of the options.
	Schema json.RawMessage
	// Env names the environment variables that the component reads. A plugin's process inherits almost none, so the
	// core sends these when it opens the component.
	Env []string
	// Code changes whenever the component's code does. By default, the Go SDK gives the executable's checksum.
	Code string
	// TaskUse says whether the [Task] can change the replies of a model or an embedder.
	TaskUse TaskUse
}

// TaskUse says whether a component looks at the task. Cached replies are shared between tasks, and between
// seeds, only if it is [TaskIgnored].
type TaskUse string

const (
	// TaskUseUnknown says that the plugin did not tell.
	TaskUseUnknown TaskUse = ""
	// TaskRead says that the component looks at the task.
	TaskRead TaskUse = "reads"
	// TaskIgnored promises that the task never changes a reply.
	TaskIgnored TaskUse = "ignores"
)

// Loader is a component with slow preparations, such as a download. Load is called before any work.
type Loader interface {
	Load(ctx context.Context, report func(Progress)) (Revision, error)
}

// Progress says that Done of Total bytes are ready. What names the thing that is being loaded.
type Progress struct {
	What        string
	Done, Total int64
}

// Revision identifies what a component loaded.
type Revision struct {
	// ID changes whenever the weights do. The core caches the replies of a model, an embedder or a judge that
	// has one.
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

// Invalid returns an [OptionError] that blames the named option.
func Invalid(option, format string, args ...any) error {
	return &OptionError{Option: option, Message: fmt.Sprintf(format, args...)}
}

// TransientError is a failure that may pass, such as a rate limit. The core makes the call again. Any other error
// is final.
type TransientError struct {
	Message string
	// After is how long to wait first. With 0, the core decides.
	After time.Duration
}

func (e *TransientError) Error() string { return e.Message }
