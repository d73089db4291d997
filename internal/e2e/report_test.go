package e2e

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

func TestTheReportWorksInABrowser(t *testing.T) {
	t.Parallel()
	out := newAccount(t).succeed("run", offline, "--set=repeats=9", "--set=sweep.grid.search.c=[0.01, 1, 100]", "--set=chain.steps=4", "--set=features.0.embedder.dimensions=64")
	s := check.Must(result.Open(result.Folder{Dir: out}))(t)
	p := openFile(t, filepath.Join(out, "report.html"))

	var scores []string
	for _, m := range s.Means {
		scores = append(scores, fmt.Sprintf("%.1f", 100*m.Score.Value))
	}
	if got := p.texts("#ablation td a"); !slices.Equal(got, scores) || len(p.texts("#comparisons tbody tr")) != 3 {
		t.Errorf("the scores are %q, want %q", got, scores)
	}
	if got := p.texts("#ablation figure h4"); !strings.Contains(strings.Join(got, ""), "search.c") {
		t.Errorf("no curve is among %q", got)
	}
	p.click("#ablation th:nth-child(2)")
	if got := p.texts("#ablation td:nth-child(2)"); !slices.Equal(got, []string{"100", "1", "0.01"}) {
		t.Errorf("sorted by C, the rows are %q", got)
	}

	// The last run is one of those that are unpacked when they are opened.
	last := s.Runs[len(s.Runs)-1]
	run := "#run-" + last.ID
	p.write("#runs > input", last.ID)
	if got := p.texts("#runs summary"); len(got) != 1 || evaluate[int](p, `document.querySelectorAll("`+run+` svg").length`) != 0 {
		t.Fatalf("the search left %q", got)
	}
	p.click(run + " summary")
	figures := strings.Join(p.texts(run+" figure h4"), "; ")
	for _, title := range []string{"Fig. 1", "Fig. 2", "Learning curve", "proposals", "Acceptance rate", "step: C", "entropy", "step: support vectors", "Agreement", "Confusion"} {
		if !strings.Contains(figures, title) {
			t.Errorf("%s is not among %s", title, figures)
		}
	}
	support, matching := table[trace.Support](t, finished{last, filepath.Join(out, last.Dir)}, result.SupportFile), 0
	for _, row := range support {
		if strings.Contains(strings.ToLower(row.Text), "the") {
			matching++
		}
	}
	all := len(p.texts(run + " .sentences tbody tr"))
	p.write(run+" .sentences input", "THE")
	if found := len(p.texts(run + " .sentences tbody tr")); all != len(support) || found != matching || found == all {
		t.Errorf("it showed %d of %d sentences, and found %d of %d", all, len(support), found, matching)
	}
}

func TestHostileTextStaysTextInEveryOutput(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	out := a.succeed("run", "testdata/hostile.yaml")
	runs := check.Must(result.Open(result.Folder{Dir: out}))(t).Runs
	if said := check.Must(a.do("", "report", out, "--run", runs[0].ID))(t); strings.ContainsRune(said, 0x1b) {
		t.Error("an escape reached the terminal")
	}
	// each gives a kind of file to a check, which returns its text as a reader would see it.
	each := func(extension string, read func(content string) string, wanted ...string) {
		var all string
		check.OK(t, filepath.WalkDir(out, func(path string, _ os.DirEntry, err error) error {
			if filepath.Ext(path) == extension {
				all += read(string(check.Must(os.ReadFile(path))(t)))
			}
			return err
		}))
		for _, text := range wanted {
			if !strings.Contains(all, text) {
				t.Errorf("no %s file has %s", extension, text)
			}
		}
	}
	markup := func(content string) (text string) {
		for d := xml.NewDecoder(strings.NewReader(content)); ; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				return text
			}
			check.OK(t, err)
			if e, ok := token.(xml.StartElement); ok && slices.Contains([]string{"script", "img", "b"}, e.Name.Local) {
				t.Errorf("there is a %s element", e.Name.Local)
			}
			text += fmt.Sprintf("%s", token)
		}
	}
	without := func(pattern string, allowed ...string) func(string) string {
		return func(content string) string {
			for _, found := range regexp.MustCompile(pattern).FindAllString(content, -1) {
				if !slices.Contains(allowed, found) {
					t.Errorf("%s is live in:\n%s", found, content)
				}
			}
			return content
		}
	}
	each(".svg", markup, "<script>hacked=3", "<script>hacked=5", "<script>hacked=6")
	each(".xml", markup, "<script>hacked=1", "<script>hacked=5")
	each(".md", without(`<|[^\\]\]\(|[^\\]\$`), "&lt;script&gt;hacked=6", `\\input{x}`)
	each(".tex", without(`\\[a-z]+|\\end\{tabular\}.`, `\begin`, `\end`, `\toprule`, `\midrule`, `\bottomrule`, `\textbf`, `\textbackslash`, `\textless`, `\textgreater`, `\textbar`, `\textasciicircum`),
		`\textbackslash{}input\{x\}`, `\textbackslash{}write18`, `100\% \& more`)
	each(".csv", func(content string) string {
		cells := slices.Concat(check.Must(csv.NewReader(strings.NewReader(content)).ReadAll())(t)...)
		return without(`(?m)^\s*([=+@]|-\D)`)(strings.Join(cells, "\n"))
	}, "'=1+2 parcel", "'=cmd", `"quoted", too`)

	p := openFile(t, filepath.Join(out, "report.html"))
	packed := "#run-" + runs[len(runs)-1].ID
	p.click(packed + " summary")
	for _, run := range []string{"#run-" + runs[0].ID, packed} {
		if got := p.texts(run + " .sentences td"); !slices.Contains(got, "</title></svg><script>hacked=3</script> billing") {
			t.Errorf("the sentences are %q", got)
		}
	}
	if evaluate[bool](p, `"hacked" in window || document.scripts.length != 1 || document.querySelector("img, [onload], [onerror]") != null`) {
		t.Error("a text became markup")
	}
}

func BenchmarkOpeningAReportOfAThousandRuns(b *testing.B) {
	s := planned(b, offline, "chain={count: 2, steps: 4}", "features.0.embedder.dimensions=256", "repeats=5",
		"sweep.grid={search.c: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], kernel.gamma: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], chain.accept: [all, mh]}")
	out := result.Folder{Dir: b.TempDir()}
	check.Must(s.Run(b.Context(), runner.Options{Folder: out, Jobs: 2, CheckpointEvery: time.Hour}))(b)
	p := openFile(b, out.Path("report.html"))
	for b.Loop() {
		p.do(chromedp.Reload())
	}
}
