package cli

// This file opens a saved model for the commands that use one.

import (
	"context"
	"errors"
	"os"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
)

// modelUsage ends the help of each command that takes a saved model.
const modelUsage = "MODEL is a result folder, one run's folder, a folder from refit, or a model.json."

// readModel reads a model for a command whose output stays with the user. That output may therefore show the user's
// own rows, which the model otherwise hides.
func (a *app) readModel(path string) (*classify.Model, error) {
	a.printNotes(store.LaterFailureNote(store.Folder{Dir: path}))
	model, err := classify.Read(path)
	if err != nil {
		return nil, err
	}
	model.ShowPrivate = true
	return model, nil
}

// withClassifyOptions gives work the options with which to start a model's plugins, and shows any download. If the
// model turns out to need trust and the user gives it, work is called a second time.
func (a *app) withClassifyOptions(ctx context.Context, trusted bool, work func(classify.Options) error) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	display := newDisplay(a.stderr, a.getenv)
	defer display.close()
	reporter := &runner.Runner{Progress: display.update}
	options := classify.Options{
		Executable: executable,
		Trust:      trusted,
		Getenv:     a.getenv,
		Progress:   reporter.Downloading,
	}

	err = work(options)
	if !errors.Is(err, classify.ErrUntrusted) {
		return err
	}
	if err := a.askForTrust(ctx, err); err != nil {
		return err
	}
	options.Trust = true
	return work(options)
}

// openClassifier starts a model's plugins. The caller must close the classifier.
func (a *app) openClassifier(ctx context.Context, model *classify.Model, trusted bool) (*classify.Classifier, error) {
	var classifier *classify.Classifier
	err := a.withClassifyOptions(ctx, trusted, func(options classify.Options) (err error) {
		classifier, err = model.Open(ctx, options)
		return err
	})
	return classifier, err
}
