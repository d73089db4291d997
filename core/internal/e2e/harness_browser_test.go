package e2e

// This file drives headless Chromium.

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/langkern/langkern/internal/check"
)

// browserPage is an open page. The test fails if a script throws, if the browser logs anything, such as a breach of
// the page's content security policy, or if the page requests anything that is not under its own address.
type browserPage struct {
	t   testing.TB
	ctx context.Context
}

// openFile opens an HTML file, or skips the test if there is no browser.
func openFile(t testing.TB, path string) browserPage {
	t.Helper()
	address := url.URL{Scheme: "file", Path: check.Must(filepath.Abs(path))(t)}
	return openPage(t, address.String())
}

// openPage opens an address, or skips the test if there is no browser. The browser may log a message that contains
// one of allowedMessages.
func openPage(t testing.TB, address string, allowedMessages ...string) browserPage {
	t.Helper()
	// This is registered first, so it runs after the browser has closed.
	var mu sync.Mutex
	var problems []string
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(problems) > 0 {
			t.Errorf("the browser saw %q, want no errors and no other requests", problems)
		}
	})

	page := browserPage{t: t, ctx: startBrowser(t)}
	page.do(chromedp.EmulateViewport(1280, 900))
	check.OK(t, chromedp.Listen(page.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			problems = append(problems, event.ExceptionDetails.Text)
		case *log.EventEntryAdded:
			inMessage := func(part string) bool { return strings.Contains(event.Entry.Text, part) }
			if !slices.ContainsFunc(allowedMessages, inMessage) {
				problems = append(problems, event.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(event.Request.URL, address) && event.Request.URL != "data:," {
				problems = append(problems, "a request for "+event.Request.URL)
			}
		}
	}))
	page.do(chromedp.Navigate(address))
	return page
}

// startBrowser returns the context of a new browser, which closes when the test ends or after 90 seconds.
func startBrowser(t testing.TB) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the path")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}

	ctx, cancelTimeout := context.WithTimeout(context.Background(), 90*time.Second)
	t.Cleanup(cancelTimeout)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

func (p browserPage) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	check.OK(p.t, chromedp.Do(p.ctx, actions...))
}

func (p browserPage) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p browserPage) typeInto(selector, text string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// visibleTexts waits until some element matches a selector, and returns the text of each match that is visible.
func (p browserPage) visibleTexts(selector string) []string {
	p.t.Helper()
	const script = `s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()).map(e => e.textContent)`
	p.do(chromedp.WaitReady(chromedp.CSS(selector)))
	query := chromedp.PollFunction[[]string](script, chromedp.WithPollingArgs(selector))
	return check.Must(chromedp.Run(p.ctx, query))(p.t)
}

// evaluate returns the value of a JavaScript expression in a page.
func evaluate[T any](p browserPage, expression string) T {
	p.t.Helper()
	return check.Must(chromedp.Run(p.ctx, chromedp.Evaluate[T](expression)))(p.t)
}
