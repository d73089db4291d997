package runner

import (
	"context"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// Runner is what all runs share.
type Runner struct {
	Host *host.Host
	// Version is langkern's own, for the runs' provenance.
	Version  string
	Getenv   func(string) string
	Progress func(Progress)
}

// Progress says how far a stage of the work is. Stages follow each other.
type Progress struct {
	Stage       string
	Done, Total int64
	// Bytes says that the counts are sizes.
	Bytes bool
}

// Downloading passes on the progress of a download.
func (r *Runner) Downloading(p contract.Progress) {
	r.Progress(Progress{Stage: "downloading " + p.What, Done: p.Done, Total: p.Total, Bytes: true})
}

// Describer returns a function that asks the plugins to describe their components.
func (r *Runner) Describer(ctx context.Context) spec.Describer {
	return func(kind contract.Kind, name string, controls host.Controls) (contract.Description, error) {
		return r.Host.Describe(ctx, kind, name, controls)
	}
}
