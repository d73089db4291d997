package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

// Component is one thing that a plugin offers. Make one with [NewModel], [NewEmbedder], [NewProposer], [NewJudge],
// [NewKernel] or [NewSolver]. Each takes the name that a spec writes after "plugin:", a summary of one line, the
// default options and a function that opens the component.
//
// The options are a struct. Its json tags name them, and its jsonschema tags limit and describe them:
//
//	type options struct {
//		Rank int    `json:"rank" jsonschema:"minimum=1" jsonschema_description:"The number of features"`
//		File string `json:"file" jsonschema_extras:"$comment=path"`
//	}
//
// The open function gets the defaults, overridden by the spec's values. The tag on File marks a path. If its value
// names a file or a folder, it arrives as an absolute path.
//
// A Component has the fields Kind, Name and Summary. Its field Code must change whenever the component's code does,
// because cached replies are kept under it. If you leave it empty, [Serve] uses the executable's checksum.
type Component catalog.Entry

// WithEnv returns a copy of the component that asks for these environment variables. A plugin's process inherits
// almost none, so they arrive in [Env.Vars].
func (c Component) WithEnv(names ...string) Component {
	c.Env = names
	return c
}

// IgnoringTask returns a copy of the component that promises never to let [Env.Task] change a reply. The cached
// replies of such a model or embedder are shared between tasks and between seeds.
func (c Component) IgnoringTask() Component {
	c.TaskUse = contract.TaskIgnored
	return c
}

// newComponent is the constructor of every kind. I is the interface that the kind's instances implement.
func newComponent[O, I any](
	kind Kind, name, summary string, defaults O, open func(context.Context, Env, O) (I, error),
) Component {
	openWithEnv := func(ctx context.Context, request wire.OpenRequest, core *wire.Client, options O) (any, error) {
		env := Env{
			Task:  request.Task,
			State: request.State,
			Vars:  request.Vars,
			Core:  coreClient{client: core, scope: request.Scope},
		}
		return open(ctx, env, options)
	}
	description := contract.Description{Kind: kind, Name: name, Summary: summary}
	return Component(catalog.NewEntry(description, defaults, openWithEnv))
}

// Kind is the job that a component does.
type Kind = contract.Kind

// These are the kinds of component.
const (
	KindModel    Kind = contract.KindModel
	KindEmbedder Kind = contract.KindEmbedder
	KindProposer Kind = contract.KindProposer
	KindJudge    Kind = contract.KindJudge
	KindKernel   Kind = contract.KindKernel
	KindSolver   Kind = contract.KindSolver
)

// Env is what a component is opened with, beside its options.
type Env struct {
	// Task is what the run is for. It is empty outside a run.
	Task Task
	// State is what [Fitter.Fit] returned. It is empty if the component has not been fitted.
	State []byte
	// Vars holds the environment variables that [Component.WithEnv] asked for and that are set. If the component
	// has an option api_key_env, it also holds the variable which that option names.
	Vars map[string]string
	// Core opens other components.
	Core Core
}

// Task says what the classifier is for. It has a Description and the names of its Labels. Pair says that every item
// has two texts. Seed is the run's seed, for a component that draws something at random while it is fitted. Prior is
// the [Prior] that the seed texts are drawn from.
//
// A proposer or a judge also gets LabelDescriptions, which say what the labels mean, and LabelValues, which say how
// data spells them. Each is empty, or has a text for every label, which may itself be empty. The method
// LabelDescription returns one label's description. A judge gets no Seed, so the repeats of a run share its answers.
type Task = contract.Task

// Item is one text, in the field Text, or a pair of texts, in Text and Text2.
type Item = contract.Item

// Point is an [Item] with its features, which are in the field Vector. Its Key is for the SDK's own use.
type Point = contract.Point

// Loader is a component that has slow preparations, such as a download.
type Loader interface {
	// Load is called before any work. It may call report to show how far it is. It returns what it loaded.
	Load(ctx context.Context, report func(Progress)) (Revision, error)
}

// Progress says that Done of Total bytes of something are ready. What names the thing, and must not be empty.
type Progress = contract.Progress

// Revision identifies what a component loaded. These are its main fields:
//
//   - ID must change whenever the weights do. The core caches the replies of a model, an embedder or a judge that
//     has one.
//   - Fingerprint, if it is set, identifies the weights more exactly, and takes the place of ID in cache keys.
//   - Arithmetic names whatever else decides the last bits of a reply, such as the precision.
//   - Pin is a JSON object of the options that ask for the same revision again. A saved model keeps it.
//   - Notes are what a reader of the run's score should know.
type Revision = contract.Revision

// Fitter is an embedder or a kernel that learns from the training points, such as word frequencies or a length scale.
type Fitter interface {
	// Fit returns what was learned, and must not change the component. The core opens the component again with the
	// result as [Env.State], and saves it with the classifier. The points of an embedder have no vectors.
	Fit(ctx context.Context, points []Point) (state []byte, err error)
}
