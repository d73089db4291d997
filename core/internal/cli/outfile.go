package cli

// This file keeps a command from replacing its own input, or a file that the user wrote.

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/langkern/langkern/core/internal/outfile"
)

// outputFile is a single file that a command is going to write.
type outputFile struct{ file outfile.File }

// newOutputFile checks at once that a file may be written, so that no slow work is lost to a refusal at the end.
// The file cannot be one of the inputs, or the file that standard input reads.
func (a *app) newOutputFile(path string, force bool, inputs ...string) (outputFile, error) {
	file := outfile.File{Path: path, Force: force, Inputs: outfile.Stat(inputs...), Getenv: a.getenv}
	if stdin, isFile := a.stdin.(*os.File); isFile {
		if info, err := stdin.Stat(); err == nil {
			file.Inputs = append(file.Inputs, info)
		}
	}
	if err := file.Check(); err != nil {
		return outputFile{}, refusalAsInputError(err)
	}
	return outputFile{file}, nil
}

// write has fill write the content. The file appears whole or not at all.
func (o outputFile) write(fill func(io.Writer) error) error {
	err := o.file.Write(fill)
	return refusalAsInputError(err)
}

func refusalAsInputError(err error) error {
	if errors.As(err, new(*outfile.Refusal)) {
		return inputError{err}
	}
	return err
}

// checkStdout returns an error if the shell has pointed standard output at one of the inputs, as with >>.
func (a *app) checkStdout(inputs ...string) error {
	stdout := a.redirectedStdout()
	if stdout == nil {
		return nil
	}
	for _, path := range inputs {
		if input, err := os.Stat(path); err == nil && os.SameFile(stdout, input) {
			return badInput("%s is read by this command, so it cannot be the output too; choose another name", path)
		}
	}
	return nil
}

// redirectedStdout describes the regular file that standard output goes to. It returns nil for a terminal or a pipe.
func (a *app) redirectedStdout() fs.FileInfo {
	if stdout, isFile := a.stdout.(*os.File); isFile {
		if info, err := stdout.Stat(); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}
