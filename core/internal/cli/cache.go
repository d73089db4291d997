package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/internal/cache"
	"github.com/langkern/langkern/core/internal/report"
)

// maxUnusedDays bounds --unused-days, so that it fits in a time.Duration.
const maxUnusedDays = 1e5

// cacheCommand is langkern cache, with its subcommands prune, export and import.
type cacheCommand struct {
	*app
	source     string
	unusedDays float64
	all        bool
	force      bool
}

func newCacheCommand(a *app) *cobra.Command {
	c := &cacheCommand{app: a}
	const sourceUsage = "only those whose source holds this `TEXT`"

	pruneCmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete replies",
		Args:  cobra.NoArgs,
		RunE:  c.withCache(c.runPrune),
	}
	pruneCmd.Flags().StringVar(&c.source, "source", "", sourceUsage)
	pruneCmd.Flags().Float64Var(&c.unusedDays, "unused-days", 0, "only those that have not been used for `N` days")
	pruneCmd.Flags().BoolVar(&c.all, "all", false, "all of them, paid for or not")

	exportCmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write replies to a file, for a replay elsewhere",
		Args:  cobra.ExactArgs(1),
		RunE:  c.withCache(c.runExport),
	}
	exportCmd.Flags().StringVar(&c.source, "source", "", sourceUsage)
	addForceFlag(exportCmd, &c.force)

	importCmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the replies of an export",
		Args:  cobra.ExactArgs(1),
		RunE:  c.withCache(c.runImport),
	}

	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show what the cache of models' replies holds",
		Long:  "Show what the cache of models' replies holds. It is in LANGKERN_CACHE, or else in your cache folder.",
		Args:  cobra.NoArgs,
		RunE:  c.withCache(c.runShow),
	}
	cmd.AddCommand(pruneCmd, exportCmd, importCmd)
	return cmd
}

// withCache returns a function for cobra that opens the cache, calls run, and closes the cache.
func (c *cacheCommand) withCache(
	run func(ctx context.Context, replies *cache.Cache, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		replies := cache.New(c.getenv)
		err := run(cmd.Context(), replies, args)
		return errors.Join(err, replies.Close())
	}
}

func (c *cacheCommand) runShow(ctx context.Context, replies *cache.Cache, _ []string) error {
	shares, err := replies.Shares(ctx)
	if err != nil {
		return err
	}
	table := c.newTable()
	_, _ = fmt.Fprintf(table, "%s\n\nsource\toperation\treplies\tMB\tlast used\n", replies.Path)
	for _, share := range shares {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%.1f\t%s\n",
			report.Printable(share.Source),
			report.Printable(share.Operation),
			share.Entries,
			float64(share.Bytes)/1e6,
			share.LastUsed.Format(time.DateOnly))
	}
	return table.Flush()
}

func (c *cacheCommand) runPrune(ctx context.Context, replies *cache.Cache, _ []string) error {
	daysInRange := c.unusedDays >= 0 && c.unusedDays < maxUnusedDays
	filtered := c.unusedDays > 0 || c.source != ""
	if !daysInRange || (!filtered && !c.all) {
		return badInput("say what to delete: --unused-days, --source or --all")
	}
	filter := cache.Filter{Source: c.source}
	if c.unusedDays > 0 {
		// A tiny number of days must not round to 0, which would mean no limit.
		filter.UnusedFor = max(time.Nanosecond, time.Duration(c.unusedDays*24*float64(time.Hour)))
	}

	deleted, err := replies.Prune(ctx, filter)
	if errors.As(err, new(*cache.DamagedError)) && !filtered {
		return c.discardDamaged(ctx, replies)
	}
	if err != nil {
		return err
	}
	return c.printf("Deleted %d replies.\n", deleted)
}

// discardDamaged empties a cache whose replies cannot be deleted one by one.
func (c *cacheCommand) discardDamaged(ctx context.Context, replies *cache.Cache) error {
	keptAt, err := replies.Discard(ctx)
	if err != nil {
		return fmt.Errorf("the cache %s is damaged, and could not be deleted: %w", replies.Path, err)
	}
	if keptAt != "" {
		return c.printf("The cache is now empty. Its file was no database, and is kept as %s.\n", keptAt)
	}
	return c.printf("Deleted the damaged cache %s.\n", replies.Path)
}

func (c *cacheCommand) runExport(ctx context.Context, replies *cache.Cache, args []string) error {
	databaseFiles := []string{replies.Path, replies.Path + "-wal", replies.Path + "-shm"}
	out, err := c.newOutputFile(args[0], c.force, databaseFiles...)
	if err != nil {
		return err
	}

	var exported int
	err = out.write(func(w io.Writer) (err error) {
		exported, err = replies.Export(ctx, w, cache.Filter{Source: c.source})
		return err
	})
	if err != nil {
		return err
	}
	return c.printf("Exported %d replies.\n", exported)
}

func (c *cacheCommand) runImport(ctx context.Context, replies *cache.Cache, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return inputError{err}
	}
	defer func() { _ = file.Close() }()

	imported, err := replies.Import(ctx, file)
	if errors.Is(err, cache.ErrBadExport) {
		return badInput("%s: %w; nothing was imported", args[0], err)
	}
	if imported.Conflicts > 0 {
		c.printErrf("%d replies were left out, because the cache has other replies to the same requests. "+
			"To replay the export as it is, import it with LANGKERN_CACHE set to an empty folder.", imported.Conflicts)
	}
	if err != nil {
		return err
	}
	return c.printf("Imported %d replies.\n", imported.Entries)
}
