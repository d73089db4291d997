package cli

import (
	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
)

// schemaCommand is langkern schema.
type schemaCommand struct{ *app }

func newSchemaCommand(a *app) *cobra.Command {
	c := &schemaCommand{a}
	return &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema of specs, for editors",
		Long: `Print a JSON Schema of specs, with the options of every plugin that can be found. Editors that use
yaml-language-server take it from a spec's first line:
  # yaml-language-server: $schema=langkern.schema.json`,
		Example: "  langkern schema > langkern.schema.json",
		Args:    cobra.NoArgs,
		RunE:    c.run,
	}
}

func (c *schemaCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	return c.withRunner(ctx, func(r *runner.Runner) error {
		var components []contract.Description
		for _, listing := range r.Host.List(ctx) {
			components = append(components, listing.Components...)
		}
		schema, err := spec.EditorSchema(components)
		if err != nil {
			return err
		}
		return c.printJSON(schema)
	})
}
