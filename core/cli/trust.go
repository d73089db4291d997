package cli

// This file asks the user before a spec or a model starts a program or calls a service.

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/report"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/trust"
)

func trustFlag(cmd *cobra.Command, trusted *bool) {
	cmd.Flags().BoolVar(trusted, "trust", false,
		"let it start its commands and call its services, and remember those on this machine")
}

// allow returns nil once a spec's reaches are trusted: earlier, by the flag, or by the user's answer now.
func (a *app) allow(ctx context.Context, name string, reaches []spec.Reach, flag bool) error {
	var lines []string
	for _, reach := range trust.Unapproved(reaches, a.getenv) {
		lines = append(lines, report.Plain(reach.Key+" "+reach.What))
	}
	if len(lines) > 0 && !flag {
		doubt := fmt.Errorf("%s is not yet trusted on this machine, and its\n  %s", name, strings.Join(lines, "\n  "))
		if err := a.confirm(ctx, inputError{doubt}); err != nil {
			return err
		}
	}
	trust.Approve(reaches, a.getenv)
	return nil
}

// confirm shows why something is not trusted, and asks whether to go on. It returns nil only for a yes.
// Where nobody can be asked, its error gives that reason and names --trust.
func (a *app) confirm(ctx context.Context, doubt error) error {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return fmt.Errorf("%w\nIf that is as it should be, add --trust; it is needed only once", doubt)
	}
	a.complain(doubt.Error())
	_, _ = fmt.Fprint(a.stderr, "Allow that, now and from now on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(a.stdin, &answer) // no answer means no
		answers <- strings.ToLower(answer)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return inputError{errors.New("nothing was started or sent")}
	}
}

// hasUntrustedCommand reports whether any of the reaches is a program that is not yet trusted.
func (a *app) hasUntrustedCommand(reaches []spec.Reach) bool {
	for _, reach := range trust.Unapproved(reaches, a.getenv) {
		if reach.Command {
			return true
		}
	}
	return false
}
