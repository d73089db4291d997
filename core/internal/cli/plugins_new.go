package cli

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/examples"
	"github.com/langkern/langkern/internal/contract"
)

const (
	languageGo     = "go"
	languagePython = "python"
)

var (
	languages = []string{languageGo, languagePython}
	// A plugin's name also names a folder, a Go module and an executable.
	pluginNamePattern = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)
)

// pluginsNewCommand is langkern plugins new.
type pluginsNewCommand struct {
	*app
	language string
	force    bool
}

func newPluginsNewCommand(a *app) *cobra.Command {
	c := &pluginsNewCommand{app: a}
	cmd := &cobra.Command{
		Use:   "new KIND [NAME]",
		Short: "Write a small working plugin to start from",
		Long: `Write a small working plugin into the folder NAME, which is my-KIND by default.
KIND is ` + strings.Join(kindNames(), ", ") + ".",
		Example: `  langkern plugins new kernel
  langkern plugins new judge strict --language python`,
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: kindNames(),
		RunE:      c.run,
	}
	cmd.Flags().StringVar(&c.language, "language", languageGo, "go or python")
	completeFlagFrom(cmd, "language", languages)
	addForceFlag(cmd, &c.force)
	return cmd
}

func kindNames() []string {
	var names []string
	for _, slot := range specSlots {
		names = append(names, string(slot.kind))
	}
	return names
}

func (c *pluginsNewCommand) run(_ *cobra.Command, args []string) error {
	if err := checkChoice("language", c.language, languages); err != nil {
		return err
	}
	p := newPlugin{kind: args[0], language: c.language}
	if !slices.Contains(kindNames(), p.kind) {
		return badInput("unknown kind %q; %s", p.kind, spec.Choices(p.kind, kindNames()))
	}
	p.name = p.exampleName()
	if len(args) > 1 && args[1] != "" {
		p.name = args[1]
	}
	if !pluginNamePattern.MatchString(p.name) {
		return badInput("%q cannot name a plugin; use up to 40 small letters, digits and hyphens", p.name)
	}

	source, err := p.source()
	if err != nil {
		return err
	}
	target := filepath.Join(p.name, p.fileName())
	file, err := c.newOutputFile(target, c.force)
	if err != nil {
		return err
	}
	err = file.write(func(w io.Writer) error {
		_, err := io.WriteString(w, source)
		return err
	})
	if err != nil {
		return err
	}
	return c.printf("Wrote %s. To try it, with CLONE as the path of langkern's source:\n\n  %s\n",
		target, strings.Join(p.nextCommands(), "\n  "))
}

// newPlugin is a copy of one of the examples, under the user's name for it.
type newPlugin struct{ kind, name, language string }

func (p newPlugin) exampleName() string { return "my-" + p.kind }

// fileName does not follow the plugin's name, or a Python script could hide a module such as random.
func (p newPlugin) fileName() string {
	if p.language == languagePython {
		return "my_" + p.kind + ".py"
	}
	return "main.go"
}

func (p newPlugin) source() (string, error) {
	source, err := examples.Plugins.ReadFile(path.Join("plugins", p.kind, p.fileName()))
	return strings.ReplaceAll(string(source), p.exampleName(), p.name), err
}

// nextCommands returns the shell commands that build the plugin, check it and use it in a run.
func (p newPlugin) nextCommands() []string {
	commands := []string{"cd " + p.name}
	check := "langkern plugins check " + p.name
	component := "{plugin: " + p.name + "}"
	if p.language == languagePython {
		command := "[python3, " + p.fileName() + "]"
		commands = append(commands, "pip install CLONE/plugins/python")
		check += fmt.Sprintf(" --set 'command=%s'", command)
		component = fmt.Sprintf("{plugin: %s, command: %s}", p.name, command)
	} else {
		commands = append(commands,
			"go mod init "+p.name+" && go mod edit -replace github.com/langkern/langkern=CLONE && go mod tidy",
			"go build -o langkern-plugin-"+p.name,
			"export LANGKERN_PLUGIN_PATH=$PWD")
	}
	return append(commands, check, fmt.Sprintf("langkern run quickstart --set '%s=%s'", p.specKey(), component))
}

// specKey returns the place of such a component in the default stack.
func (p newPlugin) specKey() string {
	switch contract.Kind(p.kind) {
	case contract.KindModel:
		return "models.writer"
	case contract.KindEmbedder:
		return "features.0.embedder"
	default:
		return p.kind
	}
}
