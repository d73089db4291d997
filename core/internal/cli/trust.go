package cli

// This file asks the user before a spec or a model starts a program or calls a service.

import (
	"context"
	"fmt"
	"strings"

	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/trust"
)

// requireTrust returns nil if the user trusts all that a spec starts and calls, and remembers that on this machine.
// The trust may come from an earlier command, from --trust, or from an answer at the terminal now.
func (a *app) requireTrust(ctx context.Context, specName string, accesses []spec.ExternalAccess, trustFlag bool) error {
	var untrusted []string
	for _, access := range trust.Unapproved(accesses, a.getenv) {
		untrusted = append(untrusted, describeAccess(access))
	}
	if len(untrusted) > 0 && !trustFlag {
		list := strings.Join(untrusted, "\n  ")
		reason := badInput("%s is not yet trusted on this machine, and its\n  %s", specName, list)
		if err := a.askForTrust(ctx, reason); err != nil {
			return err
		}
	}
	trust.Approve(accesses, a.getenv)
	return nil
}

// askForTrust shows the reason why something is not trusted, and asks whether to continue. It returns nil only for a
// yes. If there is no terminal to ask at, its error gives the reason and names --trust.
func (a *app) askForTrust(ctx context.Context, reason error) error {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return fmt.Errorf("%w\nIf that is as it should be, add --trust; it is needed only once", reason)
	}
	a.printErr(reason.Error())
	_, _ = fmt.Fprint(a.stderr, "Allow that, now and from now on? [y/N] ")

	answers := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(a.stdin, &answer) // No answer means no.
		answers <- strings.ToLower(answer)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return badInput("nothing was started or sent")
	}
}

// hasUntrustedCommand reports whether any of the accesses starts a program that is not yet trusted.
func (a *app) hasUntrustedCommand(accesses []spec.ExternalAccess) bool {
	for _, access := range trust.Unapproved(accesses, a.getenv) {
		if access.Command {
			return true
		}
	}
	return false
}

// describeAccess returns one line that gives a key of the spec, and what it starts or calls.
func describeAccess(access spec.ExternalAccess) string {
	return report.Printable(access.Key + " " + access.What)
}
