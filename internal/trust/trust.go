// Package trust remembers which commands and services this user has allowed. A spec or a model names
// those of its components, so one from elsewhere could otherwise start a program, or send a key away.
package trust

import (
	"context"
	"os"
	"slices"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/machine"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/internal/atomicfile"
)

// subject is what an approval of a reach covers.
func subject(r spec.Reach) string {
	if !r.Relative {
		return r.What
	}
	dir, _ := os.Getwd()
	return r.What + " in " + dir
}

// marker returns the file whose presence approves a reach, or "" if there is no cache folder.
func marker(r spec.Reach, getenv func(string) string) string {
	return cache.New(getenv).NotePath("trusted", subject(r))
}

// Approve remembers the reaches on this machine. If it cannot, the user is asked again next time.
func Approve(reaches []spec.Reach, getenv func(string) string) {
	for _, r := range Unapproved(reaches, getenv) {
		if path := marker(r, getenv); path != "" {
			_ = atomicfile.WriteBytes(path, []byte(subject(r)+"\n"))
		}
	}
}

// Unapproved returns the reaches that need trust, and do not yet have it.
func Unapproved(reaches []spec.Reach, getenv func(string) string) []spec.Reach {
	return slices.DeleteFunc(slices.Clone(reaches), func(r spec.Reach) bool {
		_, err := os.Stat(marker(r, getenv))
		return r.Safe || err == nil
	})
}

// OfModel lists what a model starts and sends. To learn whether an embedder is a service, it opens those
// that are installed plugins, which makes no call. It starts none of the model's own commands.
func OfModel(ctx context.Context, m *machine.Model, session *host.Session) (out []spec.Reach) {
	for _, choice := range m.Choices() {
		c := spec.Component{Plugin: choice.Plugin}
		if c.SetOptions(choice.Options) != nil {
			continue // the host refuses it
		}
		isEmbedder := false
		for i := range m.Features {
			isEmbedder = isEmbedder || choice == &m.Features[i].Embedder
		}
		hasCommand := slices.ContainsFunc(c.Reaches(false), func(r spec.Reach) bool { return r.Command })
		out = append(out, c.Reaches(isEmbedder && !hasCommand && isService(ctx, *choice, session))...)
	}
	return out
}

// isService takes an embedder that cannot be opened for none, since the model will not open either.
func isService(ctx context.Context, choice host.Choice, session *host.Session) bool {
	embedder, err := session.Open(ctx, plugin.KindEmbedder, choice)
	return err == nil && embedder.Traits().Service
}
