package e2e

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

// tab is a page in headless Chromium. A script's error, a breach of the page's policy and a request
// for anything else all fail the test.
type tab struct {
	testing.TB
	ctx context.Context
}

func openFile(t testing.TB, path string) tab {
	t.Helper()
	return openPage(t, (&url.URL{Scheme: "file", Path: check.Must(filepath.Abs(path))(t)}).String())
}

// openPage lets the page ask for anything under its address. expected are parts of faults that are none.
func openPage(t testing.TB, address string, expected ...string) tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the path")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, expire := context.WithTimeout(context.Background(), 90*time.Second)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, leave := chromedp.NewContext(ctx)

	var mu sync.Mutex
	var faults []string
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 900))
	check.OK(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Text)
		case *log.EventEntryAdded:
			if !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(e.Entry.Text, part) }) {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, address) && e.Request.URL != "data:," {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() {
		leave()
		quit()
		expire()
		if len(faults) > 0 {
			t.Errorf("the browser saw %q", faults)
		}
	})
	p.do(chromedp.Navigate(address))
	return p
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	check.OK(p, chromedp.Do(p.ctx, actions...))
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p tab) write(selector, text string) {
	p.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// texts returns that of each visible element that a selector finds, once there is one.
func (p tab) texts(selector string) []string {
	p.Helper()
	p.do(chromedp.WaitReady(chromedp.CSS(selector)))
	return check.Must(chromedp.Run(p.ctx, chromedp.PollFunction[[]string](
		`s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()).map(e => e.textContent)`, chromedp.WithPollingArgs(selector))))(p)
}

func evaluate[T any](p tab, expression string) T {
	p.Helper()
	return check.Must(chromedp.Run(p.ctx, chromedp.Evaluate[T](expression)))(p)
}
