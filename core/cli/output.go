package cli

// This file guards the single files that commands write.

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/internal/outfile"
)

func forceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "replace what is there, even if you wrote or edited it")
}

// output is a file that a command is to write.
type output struct{ file outfile.File }

// newOutput checks now that a file may be written, so that no slow work is lost. Neither the inputs
// nor a file that is standard input can be that file.
func (a *app) newOutput(path string, force bool, inputs ...string) (output, error) {
	file := outfile.File{Path: path, Force: force, Inputs: outfile.Stat(inputs...), Getenv: a.getenv}
	if stdin, isFile := a.stdin.(*os.File); isFile {
		if info, err := stdin.Stat(); err == nil {
			file.Inputs = append(file.Inputs, info)
		}
	}
	return output{file}, asInputError(file.Check())
}

func (o output) write(fill func(io.Writer) error) error { return asInputError(o.file.Write(fill)) }

func asInputError(err error) error {
	if errors.As(err, new(*outfile.Refusal)) {
		return inputError{err}
	}
	return err
}

// note prints things that the user should know, each of which is a sentence without its full stop.
func (a *app) note(notes []string) {
	for _, note := range notes {
		a.complain("Note: " + note + ".")
	}
}

// checkStdout refuses standard output that the shell has pointed at one of the inputs, as with >>.
func (a *app) checkStdout(inputs ...string) error {
	stdout, isFile := a.stdout.(*os.File)
	if !isFile {
		return nil
	}
	own, err := stdout.Stat()
	for _, path := range inputs {
		info, unknown := os.Stat(path)
		if err == nil && unknown == nil && own.Mode().IsRegular() && os.SameFile(own, info) {
			return badInput("%s is read by this command, so it cannot be the output too; choose another name", path)
		}
	}
	return nil
}
