package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/outfile"
	"github.com/langkern/langkern/core/internal/review"
	"github.com/langkern/langkern/core/internal/web"
	"github.com/langkern/langkern/internal/contract"
)

// reviewSample is how many different texts of a file a review chooses among. It is also the largest value of --rows.
const reviewSample = 2000

// reviewCommand is langkern review.
type reviewCommand struct {
	*app
	input   inputFlags
	trusted bool
	// output and rows are for a sheet, and server and answersPath for the page.
	output      outputFlags
	rows        int
	server      serverFlags
	answersPath string

	modelPath, file string
	model           *classify.Model
}

func newReviewCommand(a *app) *cobra.Command {
	c := &reviewCommand{app: a}
	cmd := &cobra.Command{
		Use:   "review MODEL FILE",
		Short: "Label the rows that would teach a model most, in a browser or in a sheet",
		Long: "Label the rows of FILE that would teach the model most. A local page asks about them one by one, and\n" +
			"saves each answer at once. With --out, they go to a sheet instead, for you to fill in.\n" +
			"Either way, langkern refit --add then makes a model from your answers.\n" + modelUsage,
		Example: `  langkern review results/tickets tickets.csv --text message
  langkern review results/tickets tickets.csv --text message --out to-label.xlsx --rows 30`,
		Args: cobra.ExactArgs(2),
		RunE: c.run,
	}
	c.input.addTo(cmd)
	c.server.addTo(cmd, "127.0.0.1:8081")
	addTrustFlag(cmd, &c.trusted)
	addForceFlag(cmd, &c.output.force)
	flags := cmd.Flags()
	flags.StringVar(&c.output.path, "out", "",
		"write the rows to `SHEET`, which ends in .xlsx, .csv, .jsonl or .parquet")
	flags.IntVar(&c.rows, "rows", 50, "with --out, write `N` rows")
	flags.StringVar(&c.answersPath, "answers", "",
		"keep the page's answers in this `CSV` file (default: beside FILE, as NAME.answers.csv)")
	cmd.MarkFlagsMutuallyExclusive("out", "answers")
	cmd.MarkFlagsMutuallyExclusive("out", "listen")
	return cmd
}

func (c *reviewCommand) run(cmd *cobra.Command, args []string) error {
	c.modelPath, c.file = args[0], args[1]
	if c.rows < 1 || c.rows > reviewSample {
		return badInput("--rows must be from 1 to %d", reviewSample)
	}
	if c.output.path == "" && cmd.Flags().Changed("rows") {
		return badInput("--rows is for a sheet, so give --out too; the page asks for as long as you answer")
	}
	var err error
	if c.model, err = c.readModel(c.modelPath); err != nil {
		return err
	}
	if taskType := c.model.Info().Type; taskType != contract.Classification {
		return badInput("review is for classification, and this is a %s task", taskType)
	}
	if c.output.path != "" {
		return c.writeSheet(cmd.Context())
	}
	return c.servePage(cmd.Context())
}

func (c *reviewCommand) readTexts(ctx context.Context) ([]contract.Item, error) {
	table, err := c.input.table(c.file, c.model.Info(), "")
	if err != nil {
		return nil, err
	}
	source, err := openInput(c.file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()

	items, rows, err := table.Sample(ctx, source, reviewSample)
	if err != nil {
		return nil, explainTableError(err, "--text")
	}
	c.printNotes(table.Notes())
	if rows == 0 {
		return nil, badInput("%s has no rows with a text", c.file)
	}
	if len(items) == reviewSample && rows > reviewSample {
		c.printErrf("Reading a random sample of %d of the %d rows.", len(items), rows)
	} else {
		c.printErrf("Reading the different texts: %d.", len(items))
	}
	return items, nil
}

func (c *reviewCommand) servePage(ctx context.Context) error {
	answersPath := cmp.Or(c.answersPath, strings.TrimSuffix(c.file, filepath.Ext(c.file))+".answers.csv")
	answers, err := c.openAnswers(answersPath)
	if err != nil {
		return err
	}
	listener, access, err := c.listen(ctx, c.server)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if access.AnyHost && access.Token == "" {
		return badInput("anyone who can reach this machine could read your rows and answer for you; set %s",
			tokenVariable)
	}

	session, err := c.newSession(ctx, answers)
	if err != nil {
		return err
	}
	if err := c.printf("Listening on http://%s\n", listener.Addr()); err != nil {
		return err
	}
	command := c.refitCommandLine(answersPath, nil)
	c.printErrf("Open that address in a browser. Each answer is saved at once, in %s.\n"+
		"When you have done, press Ctrl-C, and then run:\n  %s", answersPath, command)
	return web.Serve(ctx, listener, review.Handler(session, access, command))
}

func (c *reviewCommand) openAnswers(path string) (*review.AnswerFile, error) {
	if !strings.EqualFold(filepath.Ext(path), ".csv") {
		return nil, badInput("--answers must end in .csv")
	}
	if found := outfile.Stat(path, c.file); len(found) == 2 && os.SameFile(found[0], found[1]) {
		return nil, badInput("%s has the texts, so it cannot hold the answers too; choose another name", path)
	}
	answers, err := review.OpenAnswers(path, c.model.Info())
	if err != nil {
		return nil, badInput("%v\nMend that file of answers, or name another with --answers", err)
	}
	return answers, nil
}

// newSession needs the model's plugins only until the texts are embedded.
func (c *reviewCommand) newSession(ctx context.Context, answers *review.AnswerFile) (*review.Session, error) {
	items, err := c.readTexts(ctx)
	if err != nil {
		return nil, err
	}
	classifier, err := c.openClassifier(ctx, c.model, c.trusted)
	if err != nil {
		return nil, err
	}
	defer classifier.Close()
	return review.NewSession(ctx, classifier, c.model.Info(), items, answers)
}

// refitCommandLine returns the command that makes a model from a file of answers, in a folder that is not in use.
func (c *reviewCommand) refitCommandLine(answersPath string, textColumns []string) string {
	out := filepath.Join("models", "reviewed")
	for number := 2; len(outfile.Stat(out)) > 0; number++ {
		out = filepath.Join("models", fmt.Sprint("reviewed-", number))
	}
	words := []string{"langkern", "refit", shellWord(c.modelPath), "--add", shellWord(answersPath)}
	for _, column := range textColumns {
		words = append(words, "--text", shellWord(column))
	}
	return strings.Join(append(words, "--out", out), " ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// shellWord quotes a path or a name, if a shell would otherwise split it or run a part of it.
func shellWord(path string) string {
	if plainWord.MatchString(filepath.ToSlash(path)) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
