package hub

// This file decides whether a request is repeated, and after what pause.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

const (
	// maxFailures is how many times in a row a request may fail without bringing a byte.
	maxFailures = 3
	// maxWait limits the sum of the waits for one request. The hub counts requests in windows of five minutes.
	maxWait = 15 * time.Minute
	// defaultWait is the wait after a 429 that names none.
	defaultWait = 30 * time.Second
)

// spentQuotaPattern matches a RateLimit header, such as "resolvers";r=0;t=55, if no request remains. It captures the
// seconds until the next window. The hub sends this header with every response, so one with r above 0 explains nothing.
var spentQuotaPattern = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

// rateLimitError is a response that asks for a wait before the next request.
type rateLimitError struct {
	error
	wait time.Duration
}

func (e *rateLimitError) Unwrap() error { return e.error }

// requestedWait returns how long a response asks the client to wait, if it does.
func requestedWait(response *http.Response) (time.Duration, bool) {
	limited := response.StatusCode == http.StatusTooManyRequests
	value := response.Header.Get("Retry-After")
	if match := spentQuotaPattern.FindStringSubmatch(response.Header.Get("RateLimit")); limited && match != nil {
		value = match[1]
	}

	// The extra second allows for the server's rounding.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds+1) * time.Second, true
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(date).Round(time.Second)) + time.Second, true
	}
	return defaultWait, limited
}

// retry repeats a request about the named file for as long as it fails with [ErrUnreachable]. It gives up after
// maxFailures in a row, or once the waits that the hub asks for would pass maxWait. A try that made progress starts
// both counts again.
func (r *Repo) retry(ctx context.Context, name string, try func() (progressed bool, err error)) error {
	failures := 0
	var waited time.Duration
	for {
		progressed, err := try()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !errors.Is(err, ErrUnreachable) || r.singleTry {
			return err
		}

		var limit *rateLimitError
		switch {
		case progressed:
			failures = 0
			waited = 0
		case errors.As(err, &limit):
			waited += limit.wait
			if waited > maxWait {
				return fmt.Errorf("%w, and asks for a wait of %s in all; try again later, or set HF_TOKEN, which "+
					"raises the hub's limits", err, waited)
			}
			r.progress(fmt.Sprintf("%s: the hub is limiting requests; waiting %s", name, limit.wait), 0, 0)
			r.client.sleep(ctx, limit.wait)
		default:
			failures++
			if failures == maxFailures {
				return err
			}
			r.client.sleep(ctx, time.Duration(failures)*r.client.retryPause)
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
