package hub

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
)

func TestARateLimitIsWaitedOut(t *testing.T) {
	for name, c := range map[string]struct {
		headers map[string]string
		want    time.Duration
	}{
		"a spent quota": {map[string]string{"RateLimit": `"resolvers";r=0;t=10`, "Retry-After": "3"}, 11 * time.Second},
		"some quota":    {map[string]string{"RateLimit": `"resolvers";r=50;t=10`, "Retry-After": "3"}, 4 * time.Second},
		"a past date":   {map[string]string{"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, time.Second},
		"no headers":    {nil, 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			h := newFakeHub(t)
			h.env["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
			h.answer(http.StatusTooManyRequests, c.headers, "")
			var messages []string
			_, err := h.get(t, "org/model", "config.json", func(message string, _, _ int64) {
				messages = append(messages, message)
				if len(messages) == 4 {
					h.override = nil
				}
			})
			check.OK(t, err)
			check.DeepEqual(t, "the waits", h.waits, []time.Duration{c.want, c.want, c.want, c.want})
			if want := "waiting " + c.want.String(); !strings.HasSuffix(messages[0], want) {
				t.Errorf("got the message %q, want one that ends with %q", messages[0], want)
			}
		})
	}
}

func TestTheWaitsForARateLimitAreBounded(t *testing.T) {
	h := newFakeHub(t)
	h.answer(http.StatusTooManyRequests, map[string]string{"RateLimit": `"resolvers";r=0;t=299`}, "")
	_, err := h.get(t, "org/model", "config.json", nil)
	check.Fails(t, err, "429", "HF_TOKEN")
	check.Equal(t, "the number of waits", len(h.waits), 3)
}

func TestAWaitCanBeCancelled(t *testing.T) {
	h := newFakeHub(t)
	h.answer(http.StatusTooManyRequests, map[string]string{"Retry-After": "800"}, "")
	client := h.client()
	client.sleep = sleep
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := client.Model("org/model", "main", func(string, int64, int64) { cancel() }).File(ctx, "config.json")
	wantError(t, err, context.Canceled)
}

func TestARefusalSaysWhatToDoAndQuotesTheHub(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{http.StatusForbidden, "GatedRepo", "accept its terms at http"},
		{http.StatusNotFound, "RevisionNotFound", `no branch, tag or commit "main"`},
		{http.StatusNotFound, "RepoNotFound", "needs an HF_TOKEN"},
	} {
		h := newFakeHub(t)
		h.answer(c.status, map[string]string{"X-Error-Code": c.code, "X-Error-Message": "The hub's words."}, "")
		_, err := h.get(t, "org/model", "config.json", nil)
		wantError(t, err, ErrRefused)
		check.Fails(t, err, c.want, "The hub's words.")
	}
}
