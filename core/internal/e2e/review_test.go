package e2e

// These tests are of the page of langkern review.

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/langkern/langkern/internal/check"
)

// press types keys, and waits until the page shows so many answers and skips.
func (p browserPage) press(keys string, answered, skipped int) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
	p.awaitCount(answered, skipped)
}

func (p browserPage) awaitCount(answered, skipped int) {
	p.t.Helper()
	const script = `want => document.getElementById("count").textContent === want`
	want := fmt.Sprintf("%d answered, %d skipped", answered, skipped)
	check.Must(chromedp.Run(p.ctx, chromedp.PollFunction[bool](script, chromedp.WithPollingArgs(want))))(p.t)
}

func (p browserPage) shownText() string { return p.visibleTexts("#text")[0] }

// inbox writes some texts, each of which has markup that is too wide for a phone.
func inbox(t *testing.T) (file, answers string) {
	rows := "text\n"
	for i, words := range []string{"my parcel", "a refund", "the courier", "an invoice", "the van", "my card"} {
		rows += fmt.Sprintf("<img src=x> %s %s%d\n", words, strings.Repeat("w", 80), i)
	}
	file = check.File(t, t.TempDir(), "inbox.csv", rows)
	return file, filepath.Join(filepath.Dir(file), "inbox.answers.csv")
}

func TestAReviewThatIsKilledLosesNothing(t *testing.T) {
	t.Parallel()
	run := sharedRun(t, offlineSpec)
	file, answersPath := inbox(t)
	doomed := langkern(t, "review", run.dir, file, "--listen=0")
	stdout := check.Must(doomed.StdoutPipe())(t)
	check.OK(t, doomed.Start())
	line := check.Must(bufio.NewReader(stdout).ReadString('\n'))(t)
	page := openPage(t, strings.TrimSpace(strings.TrimPrefix(line, "Listening on "))+"/", "ERR_CONNECTION")
	page.awaitCount(0, 0)

	first := page.shownText()
	wantContains(t, "the text", first, "<img src=x>")
	page.press("2", 1, 0)
	skipped := page.shownText()
	page.press("s", 1, 1)
	third := page.shownText()
	page.press("2", 2, 1)
	page.press("u", 1, 1)
	check.Equal(t, "the text after undo", page.shownText(), third)
	page.press("1", 2, 1)
	unanswered := page.shownText()

	check.OK(t, doomed.Process.Kill())
	_ = doomed.Wait()
	page.do(chromedp.KeyEvent("1"))
	wantContains(t, "the error", page.visibleTexts("#error:not([hidden])")[0], "is not running")
	want := fmt.Sprintf("text,label\n%s,delivery\n%s,\n%s,billing\n", first, skipped, third)
	check.Equal(t, "the answers", readFile(t, answersPath), want)

	page = openPage(t, startServer(t, langkern(t, "review", run.dir, file, "--listen=0")))
	page.do(chromedp.EmulateViewport(320, 640))
	page.awaitCount(2, 1)
	check.Equal(t, "the text after a restart", page.shownText(), unanswered)
	check.Equal(t, "the page's width", evaluate[int](page, "document.documentElement.scrollWidth"), 320)
	page.click("#labels button")
	page.awaitCount(3, 1)

	output := newAccount(t).must("refit", run.dir, "--add", answersPath, "--out", t.TempDir())
	wantContains(t, "refit's output", output, "added: 3")
}

func TestAReviewNeedsItsTokenAndFindsOneOfManyLabels(t *testing.T) {
	t.Parallel()
	var labels, texts []string
	for _, name := range strings.Fields("ant bee cat dog eel fox gnu hen ibis jay sea_urchin") {
		labels = append(labels, name)
		texts = append(texts, fmt.Sprintf("%s: [a %[1]s, one more %[1]s]", name))
	}
	spec := fmt.Sprintf("name: zoo\nuse: [stacks/offline]\ntask: {description: Animals., labels: [%s]}\n"+
		"seeds: {texts: {%s}}\nchain: {accept: none}\n", strings.Join(labels, ", "), strings.Join(texts, ", "))
	run := runSpec(t, check.File(t, t.TempDir(), "zoo.yaml", spec))
	file, answersPath := inbox(t)
	review := langkern(t, "review", run.dir, file, "--listen=0")
	review.Env = append(review.Env, "LANGKERN_SERVE_TOKEN=sesame")
	page := openPage(t, startServer(t, review), "401")

	page.visibleTexts("#token-form:not([hidden])")
	page.typeInto("#token", "sesame\r")
	page.awaitCount(0, 0)
	check.Equal(t, "the buttons", len(page.visibleTexts("#labels button")), 9)

	// In the search box, s and u are letters, and neither skip nor undo.
	page.press("/sea u\r", 1, 0)
	wantContains(t, "the answers", readFile(t, answersPath), ",sea_urchin\n")
}

func TestAReviewAnswersOnlyItsOwnPage(t *testing.T) {
	t.Parallel()
	file, answersPath := inbox(t)
	url := startServer(t, langkern(t, "review", sharedRun(t, offlineSpec).dir, file, "--listen=0"))
	statusOf := func(method, route string, change func(*http.Request)) int {
		request := check.Must(http.NewRequestWithContext(t.Context(), method, url+route, strings.NewReader("{}")))(t)
		change(request)
		response, err := http.DefaultClient.Do(request)
		check.OK(t, err)
		check.OK(t, response.Body.Close())
		return response.StatusCode
	}
	asIs := func(*http.Request) {}
	otherHost := func(r *http.Request) { r.Host = "shop.example" }
	otherSite := func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") }

	check.Equal(t, "its own page", statusOf(http.MethodGet, "v1/review", asIs), http.StatusOK)
	check.Equal(t, "another host name", statusOf(http.MethodGet, "v1/review", otherHost), http.StatusForbidden)
	check.Equal(t, "another site", statusOf(http.MethodPost, "v1/answer", otherSite), http.StatusForbidden)
	check.Equal(t, "an unknown text", statusOf(http.MethodPost, "v1/answer", asIs), http.StatusConflict)
	_, err := os.Stat(answersPath)
	check.Equal(t, "there is no file of answers", os.IsNotExist(err), true)
}
