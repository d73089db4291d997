// Package trust remembers which commands and services the user has approved on this machine.
//
// A spec or a saved model names the commands and addresses of its components. Without this check, one that came
// from elsewhere could start any program, or send an API key to any server. Each approval is a file in the cache
// folder.
package trust

import (
	"context"
	"os"
	"slices"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/atomicfile"
	"github.com/langkern/langkern/internal/contract"
)

// Approve remembers that the user allows these accesses. If it cannot, the user is asked again next time.
func Approve(accesses []spec.ExternalAccess, getenv func(string) string) {
	for _, access := range Unapproved(accesses, getenv) {
		if path := approvalPath(access, getenv); path != "" {
			_ = atomicfile.WriteBytes(path, []byte(subject(access)+"\n"))
		}
	}
}

// Unapproved returns the accesses that need approval, and do not yet have it.
func Unapproved(accesses []spec.ExternalAccess, getenv func(string) string) []spec.ExternalAccess {
	return slices.DeleteFunc(slices.Clone(accesses), func(access spec.ExternalAccess) bool {
		return access.Safe || isApproved(access, getenv)
	})
}

func isApproved(access spec.ExternalAccess, getenv func(string) string) bool {
	_, err := os.Stat(approvalPath(access, getenv))
	return err == nil
}

// approvalPath returns the file whose presence approves an access, or "" if there is no cache folder.
func approvalPath(access spec.ExternalAccess, getenv func(string) string) string {
	return cache.New(getenv).NotePath("trusted", subject(access))
}

// subject says what an approval covers. A command such as "python3 -m plugin" takes its code from the working
// folder, so it is approved for that folder alone.
func subject(access spec.ExternalAccess) string {
	if !access.Relative {
		return access.What
	}
	dir, _ := os.Getwd()
	return access.What + " in " + dir
}

// OfModel lists the commands that a saved model starts, and the services that it sends texts to.
//
// To learn whether an embedder is a service, it opens those that are installed plugins, which makes no call.
// It starts none of the model's own commands.
func OfModel(ctx context.Context, model *machine.Model, session *host.Session) []spec.ExternalAccess {
	var accesses []spec.ExternalAccess
	for _, choice := range model.Choices() {
		c := spec.Component{Plugin: choice.Plugin}
		if err := c.SetOptions(choice.Options); err != nil {
			continue // the host refuses to open it
		}
		service := false
		if isEmbedderOf(model, choice) && !startsCommand(c) {
			service = isService(ctx, *choice, session)
		}
		accesses = append(accesses, c.ExternalAccesses(service)...)
	}
	return accesses
}

// isEmbedderOf compares pointers, since the choices of a model point into it.
func isEmbedderOf(model *machine.Model, choice *component.Choice) bool {
	for i := range model.Features {
		if choice == &model.Features[i].Embedder {
			return true
		}
	}
	return false
}

func startsCommand(c spec.Component) bool {
	return slices.ContainsFunc(c.ExternalAccesses(false), func(access spec.ExternalAccess) bool {
		return access.Command
	})
}

// isService is false for an embedder that cannot be opened, since then the model will not open either.
func isService(ctx context.Context, choice component.Choice, session *host.Session) bool {
	embedder, err := session.Open(ctx, contract.KindEmbedder, choice)
	return err == nil && embedder.IsService()
}
