package e2e

// These tests are of the report: its page, and its files for spreadsheets, papers and CI.

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/langkern/langkern/internal/check"
)

func TestTheReportWorksInABrowser(t *testing.T) {
	t.Parallel()
	out := newAccount(t).results(withSets([]string{"run", offlineSpec},
		"repeats=9", "sweep.grid.search.c=[0.01, 1, 100]", "chain.steps=4", "features.0.embedder.dimensions=64")...)
	summary := summaryOf(t, out)
	page := openFile(t, filepath.Join(out, "report.html"))

	var scores []string
	for _, mean := range summary.Means {
		scores = append(scores, fmt.Sprintf("%.1f", 100*mean.Score.Value))
	}
	wantSameRows(t, "the scores", page.visibleTexts("#ablation td a"), scores)
	findings := strings.Join(page.visibleTexts("#findings li, #findings h4"), "\n")
	wantContains(t, "the findings", findings, "The highest score", "The choice of search.c", "Which choice mattered")
	page.click("#comparisons summary")
	check.Equal(t, "the comparisons", len(page.visibleTexts("#comparisons tbody tr")), 3)
	wantContains(t, "the titles of the figures", strings.Join(page.visibleTexts("#figures h4"), ""),
		"against search.c", "score against seconds")

	page.click("#ablation th:nth-child(2)")
	sorted := page.visibleTexts("#ablation td:nth-child(2)")
	wantSameRows(t, "the column of C after a click on its heading", sorted, []string{"100", "1", "0.01"})

	// The page keeps its later runs compressed, and draws each only when it is opened.
	last := summary.Runs[len(summary.Runs)-1]
	section := "#run-" + last.ID
	page.typeInto("#runs > input", last.ID)
	if found := page.visibleTexts("#runs > details > summary"); len(found) != 1 {
		t.Fatalf("a search for one run's ID left %q, want one run", found)
	}
	drawn := evaluate[int](page, `document.querySelectorAll("`+section+` svg").length`)
	check.Equal(t, "the figures of a run that is not yet open", drawn, 0)

	page.click(section + " > summary")
	wantContains(t, "the titles of the run's figures", strings.Join(page.visibleTexts(section+" figure h4"), "; "),
		"Fig. 1", "Fig. 2", "Learning curve", "proposals", "Acceptance rate",
		"step: C", "entropy", "step: support vectors", "Agreement", "Confusion")
	wantSentencesSearchable(t, page, finishedRun{Run: last, dir: filepath.Join(out, last.Dir)})
}

// wantSentencesSearchable expects an open run to list its support sentences, and to filter them in any letter case.
func wantSentencesSearchable(t *testing.T, page browserPage, run finishedRun) {
	t.Helper()
	support := run.support(t)
	matching := 0
	for _, row := range support {
		if strings.Contains(strings.ToLower(row.Text), "the") {
			matching++
		}
	}

	table := "#run-" + run.ID + " .sentences"
	all := len(page.visibleTexts(table + " tbody tr"))
	check.Equal(t, "the sentences shown", all, len(support))

	page.typeInto(table+" input", "THE")
	found := len(page.visibleTexts(table + " tbody tr"))
	check.Equal(t, "the sentences found", found, matching)
	wantNotEqual(t, "the sentences found", found, all)
}

// Every name and text in hostile.yaml would act as markup, a formula or a command if it were not escaped.
func TestHostileTextStaysTextInEveryOutput(t *testing.T) {
	t.Parallel()
	out := newAccount(t).results("run", "testdata/hostile.yaml")
	runs := summaryOf(t, out).Runs

	t.Run("terminal", func(t *testing.T) {
		wantLacks(t, "the output of report", newAccount(t).must("report", out, "--run", runs[0].ID), "\x1b")
	})
	t.Run("SVG", func(t *testing.T) {
		text := readAllOfType(t, out, ".svg", xmlText)
		wantContains(t, "the figures' text", text, "<script>hacked=3", "<script>hacked=5", "<script>hacked=6")
	})
	t.Run("JUnit", func(t *testing.T) {
		text := readAllOfType(t, out, ".xml", xmlText)
		wantContains(t, "the XML files' text", text, "<script>hacked=1", "<script>hacked=5")
	})
	t.Run("Markdown", func(t *testing.T) {
		text := readAllOfType(t, out, ".md", markdownText)
		wantContains(t, "the Markdown files", text, "&lt;script&gt;hacked=6", `\\input{x}`)
	})
	t.Run("LaTeX", func(t *testing.T) {
		text := readAllOfType(t, out, ".tex", latexText)
		wantContains(t, "the LaTeX files", text,
			`\textbackslash{}input\{x\}`, `\textbackslash{}write18`, `100\% \& more`)
	})
	t.Run("CSV", func(t *testing.T) {
		text := readAllOfType(t, out, ".csv", csvText)
		wantContains(t, "the CSV files' cells", text, "'=1+2 parcel", "'=cmd", `"quoted", too`)
	})
	t.Run("HTML", func(t *testing.T) {
		page := openFile(t, filepath.Join(out, "report.html"))
		firstRun := "#run-" + runs[0].ID
		compressedRun := "#run-" + runs[len(runs)-1].ID
		page.click(compressedRun + " > summary")
		for _, section := range []string{firstRun, compressedRun} {
			cells := page.visibleTexts(section + " .sentences td")
			wantAmong(t, "the sentences of "+section, cells, "</title></svg><script>hacked=3</script> billing")
		}

		check.Equal(t, "whether a text ran as a script", evaluate[bool](page, `"hacked" in window`), false)
		check.Equal(t, "the page's scripts", evaluate[int](page, "document.scripts.length"), 1)
		injected := evaluate[int](page, `document.querySelectorAll("img, [onload], [onerror]").length`)
		check.Equal(t, "the images and event handlers", injected, 0)
	})
}

// readAllOfType gives the content of each file with an extension to read, and joins the texts that it returns.
func readAllOfType(t *testing.T, dir, extension string, read func(t *testing.T, content string) string) string {
	t.Helper()
	var all strings.Builder
	check.OK(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == extension {
			all.WriteString(read(t, readFile(t, path)))
		}
		return err
	}))
	return all.String()
}

// xmlText returns a document's tokens as a parser reads them. It expects none of the hostile texts' elements.
func xmlText(t *testing.T, content string) string {
	t.Helper()
	var text strings.Builder
	decoder := xml.NewDecoder(strings.NewReader(content))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		check.OK(t, err)
		element, isElement := token.(xml.StartElement)
		if isElement && slices.Contains([]string{"script", "img", "b"}, element.Name.Local) {
			t.Errorf("got a %s element, want it escaped", element.Name.Local)
		}
		fmt.Fprintf(&text, "%s", token)
	}
}

// markdownText returns the content. It expects no HTML tag, link or formula that is not escaped.
func markdownText(t *testing.T, content string) string {
	t.Helper()
	wantOnlyMatches(t, content, `<|[^\\]\]\(|[^\\]\$`)
	return content
}

// latexText returns the content. It expects only the commands that make a table or escape a character.
func latexText(t *testing.T, content string) string {
	t.Helper()
	wantOnlyMatches(t, content, `\\[a-z]+|\\end\{tabular\}.`,
		`\begin`, `\end`, `\toprule`, `\midrule`, `\bottomrule`, `\textbf`,
		`\textbackslash`, `\textless`, `\textgreater`, `\textbar`, `\textasciicircum`)
	return content
}

// csvText returns the cells, one on a line. It expects none that a spreadsheet would take for a formula.
func csvText(t *testing.T, content string) string {
	t.Helper()
	records := check.Must(csv.NewReader(strings.NewReader(content)).ReadAll())(t)
	cells := strings.Join(slices.Concat(records...), "\n")
	wantOnlyMatches(t, cells, `(?m)^\s*([=+@]|-\D)`)
	return cells
}

// wantOnlyMatches expects each match of a pattern to be one of those allowed.
func wantOnlyMatches(t *testing.T, content, pattern string, allowed ...string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllString(content, -1) {
		if !slices.Contains(allowed, match) {
			t.Errorf("got %q, want it escaped, in:\n%s", match, content)
		}
	}
}

func BenchmarkOpeningAReportOfAThousandRuns(b *testing.B) {
	const oneToTen = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"
	sweep := planSweep(b, offlineSpec, "chain={count: 2, steps: 4}", "features.0.embedder.dimensions=256", "repeats=5",
		"sweep.grid={search.c: "+oneToTen+", kernel.gamma: "+oneToTen+", chain.accept: [all, mh]}")
	out := b.TempDir()
	options := writingTo(out, nil)
	options.Jobs = 2
	options.CheckpointEvery = time.Hour
	check.Must(sweep.Run(b.Context(), options))(b)

	page := openFile(b, filepath.Join(out, "report.html"))
	for b.Loop() {
		page.do(chromedp.Reload())
	}
}
