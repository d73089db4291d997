package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/dataset"
)

// fitCommand is langkern fit.
type fitCommand struct {
	*app
	overrides       []string
	testPath        string
	predictionsPath string
	force           bool
}

func newFitCommand(a *app) *cobra.Command {
	c := &fitCommand{app: a}
	cmd := &cobra.Command{
		Use:   "fit TRAIN",
		Short: "Fit a kernel and a solver alone, to vectors in LIBSVM's format",
		Long: `Fit a kernel and a solver alone, to vectors in LIBSVM's format, and print the result as JSON.
--set takes the keys of a spec under kernel, solver and search, and seed and task.type.
The default is an SVM with an RBF kernel, gamma scale and C = 1.`,
		Example: "  langkern fit a1a --test a1a.t --set kernel.plugin=rbf --set kernel.gamma=0.01 --set search.c=10",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.overrides, "set", nil, "set `KEY=VALUE`, such as solver.plugin=ridge; may be repeated")
	flags.StringVar(&c.testPath, "test", "", "score on this `FILE` (default TRAIN)")
	flags.StringVar(&c.predictionsPath, "predictions", "", "write a line of JSON for each scored row to this `FILE`")
	addForceFlag(cmd, &c.force)
	return cmd
}

func (c *fitCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	trainPath := args[0]
	document, err := spec.LoadMachine(c.overrides)
	if err != nil {
		return err
	}
	var predictionsFile outputFile
	if c.predictionsPath != "" {
		predictionsFile, err = c.newOutputFile(c.predictionsPath, c.force, trainPath, c.testPath)
		if err != nil {
			return err
		}
	}
	train, test, err := c.readData(trainPath)
	if err != nil {
		return err
	}

	var fitted *runner.Fitted
	err = c.withRunner(ctx, func(r *runner.Runner) (err error) {
		fitted, err = r.Fit(ctx, document, train, test)
		return err
	})
	if errors.Is(err, runner.ErrNoClasses) {
		return badInput("%s: %v", trainPath, err)
	}
	if err != nil {
		return err
	}

	c.printCaveats(fitted)
	if err := c.printJSON(fitted); err != nil {
		return err
	}
	if c.predictionsPath == "" {
		return nil
	}
	return predictionsFile.write(func(w io.Writer) error { return writeJSONLines(w, fitted.Predictions) })
}

// readData returns the training and test vectors, with the same features. Without --test, they are the same rows.
func (c *fitCommand) readData(trainPath string) (train, test *dataset.Vectors, err error) {
	train, err = readVectors(trainPath, 0)
	if err != nil {
		return nil, nil, err
	}
	test = train
	if c.testPath != "" {
		test, err = readVectors(c.testPath, len(train.Rows[0]))
		if err != nil {
			return nil, nil, err
		}
	}

	if cutRows := dataset.Align(train, test); cutRows > 0 {
		c.printErrf("Note: features that %s lacks were left out of %s, in %d of its rows.",
			trainPath, c.testPath, cutRows)
	}
	return train, test, nil
}

func readVectors(path string, width int) (*dataset.Vectors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputError{err}
	}
	defer func() { _ = file.Close() }()

	vectors, err := dataset.ReadVectors(file, width)
	if err != nil {
		return nil, badInput("%s: %w", path, err)
	}
	return vectors, nil
}

// printCaveats says why the scores may not mean what they seem to.
func (c *fitCommand) printCaveats(fitted *runner.Fitted) {
	if fitted.Stop != contract.StopConverged {
		c.printErrf("The solver ended as %s, so this is not the optimum. "+
			"A smaller C, or features of about unit size, usually helps.", fitted.Stop)
	}
	if c.testPath == "" {
		c.printErr("These scores are on the training rows, " +
			"so they say how well it fits and not how well it predicts; for that, give --test.")
	}
}

func writeJSONLines(w io.Writer, predictions []runner.VectorPrediction) error {
	encoder := json.NewEncoder(w)
	for _, prediction := range predictions {
		if err := encoder.Encode(prediction); err != nil {
			return err
		}
	}
	return nil
}
