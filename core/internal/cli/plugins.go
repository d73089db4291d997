package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/core/internal/report"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/internal/contract"
)

func newPluginsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugins",
		Short: "List, write and check plugins",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPluginsListCommand(a), newPluginsNewCommand(a), newPluginsCheckCommand(a))
	return cmd
}

// pluginsListCommand is langkern plugins list.
type pluginsListCommand struct{ *app }

func newPluginsListCommand(a *app) *cobra.Command {
	c := &pluginsListCommand{a}
	return &cobra.Command{
		Use:   "list [NAME]",
		Short: "List the components on offer, with their options",
		Args:  cobra.MaximumNArgs(1),
		RunE:  c.run,
	}
}

func (c *pluginsListCommand) run(cmd *cobra.Command, args []string) error {
	name := ""
	if len(args) > 0 {
		name = args[0]
	}
	return c.withRunner(cmd.Context(), func(r *runner.Runner) error {
		listings := r.Host.List(cmd.Context())
		if name != "" {
			listings = selectByName(listings, name)
		}
		if len(listings) == 0 {
			return badInput("no plugin or component is named %q", name)
		}

		table := c.newTable()
		for _, listing := range listings {
			writeListing(table, listing)
		}
		return table.Flush()
	})
}

// selectByName keeps a plugin of that name whole. Of the other plugins, it keeps only the components of that name.
func selectByName(listings []host.Listing, name string) []host.Listing {
	var selected []host.Listing
	for _, listing := range listings {
		if listing.Name != name {
			listing.Components = componentsNamed(listing, name)
		}
		if listing.Name == name || len(listing.Components) > 0 {
			selected = append(selected, listing)
		}
	}
	return selected
}

// componentsNamed returns a plugin's components of one name. There may be several, of different kinds.
func componentsNamed(listing host.Listing, name string) []contract.Description {
	var named []contract.Description
	for _, description := range listing.Components {
		if description.Name == name {
			named = append(named, description)
		}
	}
	return named
}

func writeListing(table io.Writer, listing host.Listing) {
	if listing.Path == "" {
		writeCells(table, listing.Name+", built in")
	} else {
		writeCells(table, listing.Name+" "+listing.Version+", "+listing.Path)
		if listing.Err != nil {
			writeCells(table, "  "+listing.Err.Error())
		}
	}
	for _, description := range listing.Components {
		writeCells(table, fmt.Sprintf("  %s %s: %s", description.Kind, description.Name, description.Summary))
		writeOptions(table, description.Schema)
	}
	writeCells(table)
}

// writeOptions writes a row for each option in a component's JSON Schema, with its default and its description.
func writeOptions(table io.Writer, schemaJSON []byte) {
	var schema struct {
		Properties map[string]struct {
			Default     json.RawMessage
			Description string
			Enum        []any
		}
	}
	_ = json.Unmarshal(schemaJSON, &schema) // A part that does not fit this shape is only left out of the list.

	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		option := schema.Properties[name]
		description := option.Description
		if len(option.Enum) > 0 {
			description = strings.TrimSpace(fmt.Sprintf("%v %s", option.Enum, description))
		}
		shortDefault := fmt.Sprintf("%.40s", string(option.Default))
		writeCells(table, "      "+name, shortDefault, description)
	}
}

// writeCells writes one row of a table. The cells come from plugins, so control characters are made harmless.
func writeCells(table io.Writer, cells ...string) {
	for i := range cells {
		cells[i] = report.Printable(cells[i])
	}
	_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
}
