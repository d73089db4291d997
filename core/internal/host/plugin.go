package host

import (
	"context"
	"fmt"

	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/contract"
)

// plugin is a program that offers components. It is either built into langkern, or outside it.
// Several processes may run it: one after another if it crashes, and side by side if a session is isolated.
type plugin struct {
	name    string
	builtin bool
	command []string
	config  *processConfig
	// sha256 is the checksum of an outside plugin's program, if that can be read.
	sha256 string

	// These two are what the plugin said of itself when it first started.
	version    string
	components []contract.Description
	// code is the Code in the [Identity] of its components.
	code string

	// shared serves every session that has no copy of its own.
	shared *launcher
}

// start runs the plugin for the first time, and asks what it offers.
func (p *plugin) start(ctx context.Context) error {
	p.shared = newLauncher(p)
	if !p.builtin {
		p.sha256, _ = checksum.File(programFile(p.command))
	}
	proc, err := p.shared.running(ctx)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p.version, p.components, err = proc.client.Describe(ctx)
	if err != nil {
		p.shared.stop()
		return fmt.Errorf("plugin %s did not describe itself: %w%s", p.name, err, proc.output)
	}
	p.code = p.identifyCode(p.components)
	return nil
}

// checkCode refuses a restarted process if the plugin's code has been edited since the first one. Its results
// would be stored as those of the earlier code.
func (p *plugin) checkCode(ctx context.Context, proc *process) error {
	if p.code == "" {
		return nil // this is the first process, or a built-in plugin that reports no code
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	_, components, err := proc.client.Describe(ctx)
	if err != nil {
		return err
	}
	if p.identifyCode(components) != p.code {
		return fmt.Errorf("plugin %s had to be restarted, and its code has changed meanwhile; run again", p.name)
	}
	return nil
}

// describe returns the description of one of the plugin's components.
func (p *plugin) describe(kind contract.Kind, name string) (description contract.Description, offered bool) {
	for _, description := range p.components {
		if description.Kind == kind && description.Name == name {
			return description, true
		}
	}
	return contract.Description{}, false
}

// outsideVersion is the version that counts in keys and identities. That of a built-in plugin does not count,
// since it changes with every release of langkern.
func (p *plugin) outsideVersion() string {
	if p.builtin {
		return ""
	}
	return p.version
}
