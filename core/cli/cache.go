package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/cache"
	"github.com/langkern/langkern/core/report"
)

// The values of --cache.
const (
	cacheOn     = "on"
	cacheOff    = "off"
	cacheReplay = "replay"
)

func (a *app) cacheFlag(cmd *cobra.Command, fallback string) {
	mode := cmd.Flags().String("cache", fallback, "keep and reuse models' replies: on, off, or replay, which makes no call and fails on a miss")
	offer(cmd, "cache", cacheOn, cacheOff, cacheReplay)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if a.caching = *mode; !slices.Contains([]string{cacheOn, cacheOff, cacheReplay}, *mode) {
			return badInput("--cache must be on, off or replay, not %q", *mode)
		}
		return nil
	}
}

// onCache makes a command of work on the cache.
func (a *app) onCache(work func(cmd *cobra.Command, c *cache.Cache, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c := cache.New(a.getenv)
		return errors.Join(work(cmd, c, args), c.Close())
	}
}

func (a *app) cacheCommand() *cobra.Command {
	var filter cache.Filter
	var days float64
	var all, force bool
	root := &cobra.Command{
		Use: "cache", Short: "Show what the cache of models' replies holds", Args: cobra.NoArgs,
		Long: "Show what the cache of models' replies holds. It is in LANGKERN_CACHE, or else in your cache folder.",
		RunE: a.onCache(a.showCache),
	}
	prune := &cobra.Command{
		Use: "prune", Short: "Delete replies", Args: cobra.NoArgs,
		RunE: a.onCache(func(cmd *cobra.Command, c *cache.Cache, _ []string) error {
			if !(days >= 0 && days < 1e5) || (days == 0 && filter.Source == "" && !all) {
				return badInput("say what to delete: --unused-days, --source or --all")
			}
			if days > 0 {
				filter.UnusedFor = max(1, time.Duration(days*24*float64(time.Hour)))
			}
			n, err := c.Prune(cmd.Context(), filter)
			if errors.As(err, new(*cache.DamagedError)) && filter == (cache.Filter{}) {
				return a.discardCache(cmd, c)
			}
			return a.counted(err, "Deleted %d replies.", int(n))
		}),
	}
	export := &cobra.Command{
		Use: "export FILE", Short: "Write replies to a file, for a replay elsewhere", Args: cobra.ExactArgs(1),
		RunE: a.onCache(func(cmd *cobra.Command, c *cache.Cache, args []string) error {
			out, err := a.newOutput(args[0], force, c.Path, c.Path+"-wal", c.Path+"-shm")
			if err != nil {
				return err
			}
			var n int
			err = out.write(func(w io.Writer) (err error) {
				n, err = c.Export(cmd.Context(), w, filter)
				return err
			})
			return a.counted(err, "Exported %d replies.", n)
		}),
	}
	forceFlag(export, &force)
	prune.Flags().Float64Var(&days, "unused-days", 0, "only those that have not been used for `N` days")
	prune.Flags().BoolVar(&all, "all", false, "all of them, paid for or not")
	for _, cmd := range []*cobra.Command{prune, export} {
		cmd.Flags().StringVar(&filter.Source, "source", "", "only those whose source holds this `TEXT`")
	}
	root.AddCommand(prune, export, &cobra.Command{Use: "import FILE", Short: "Add the replies of an export", Args: cobra.ExactArgs(1), RunE: a.onCache(a.importCache)})
	return root
}

func (a *app) counted(err error, format string, n int) error {
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, format+"\n", n)
	}
	return err
}

// discardCache empties a cache whose replies cannot be deleted one by one.
func (a *app) discardCache(cmd *cobra.Command, c *cache.Cache) error {
	keptAt, err := c.Discard(cmd.Context())
	if err != nil {
		return fmt.Errorf("the cache %s is damaged, and could not be deleted: %w", c.Path, err)
	}
	if keptAt != "" {
		_, err = fmt.Fprintf(a.stdout, "The cache is now empty. Its file was no database, and is kept as %s.\n", keptAt)
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Deleted the damaged cache %s.\n", c.Path)
	return err
}

func (a *app) showCache(cmd *cobra.Command, c *cache.Cache, _ []string) error {
	shares, err := c.Shares(cmd.Context())
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "%s\n\nsource\toperation\treplies\tMB\tlast used\n", c.Path)
	for _, s := range shares {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%.1f\t%s\n", report.Plain(s.Source), report.Plain(s.Operation), s.Entries, float64(s.Bytes)/1e6, s.LastUsed.Format(time.DateOnly))
	}
	return table.Flush()
}

func (a *app) importCache(cmd *cobra.Command, c *cache.Cache, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return inputError{err}
	}
	defer func() { _ = file.Close() }()
	imported, err := c.Import(cmd.Context(), file)
	if errors.Is(err, cache.ErrBadExport) {
		return badInput("%s: %w; nothing was imported", args[0], err)
	}
	if imported.Conflicts > 0 {
		a.complain(fmt.Sprintf("%d replies were left out, because the cache has other replies to the same requests. "+
			"To replay the export as it is, import it with LANGKERN_CACHE set to an empty folder.", imported.Conflicts))
	}
	return a.counted(err, "Imported %d replies.", imported.Entries)
}
