package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

// Transient returns an error after which the core makes the call again.
func Transient(format string, args ...any) error {
	return &plugin.TransientError{Message: fmt.Sprintf(format, args...)}
}

// IsTransient reports whether a failure may pass.
func IsTransient(err error) bool { return errors.As(err, new(*plugin.TransientError)) }

// NotOffered reports whether an error means that the server is up, but has no such route as was asked for.
func NotOffered(err error) bool {
	return errors.As(err, new(*apiError)) || errors.As(err, new(formatError))
}

// RefusedParameter returns the parameter that a service says its model does not take, or "" for any other error.
func RefusedParameter(err error) string {
	e, ok := errors.AsType[*apiError](err)
	if !ok || !e.hasCode("unsupported_parameter", "unsupported_value") {
		return ""
	}
	return e.parameter
}

// formatError is the error for a complete reply that cannot be decoded.
type formatError struct{ error }

func (e formatError) Unwrap() error { return e.error }

// apiError is an error that a service reported in its response.
type apiError struct {
	host    string
	status  int
	message string
	// codes are all the other strings in the service's report, such as its type and its code.
	codes []string
	// parameter is the part of the request that the service blames.
	parameter string
	// flagged says that the report quotes the input that a moderator flagged.
	flagged bool
	// shouldRetry is the service's own advice: "true", "false", or empty if it gave none.
	shouldRetry string
	retryAfter  time.Duration
}

func (e *apiError) Error() string {
	text := fmt.Sprintf("%s answered %d %s: %.400s", e.host, e.status, http.StatusText(e.status), e.message)
	switch {
	case e.outOfCredit():
		return "the quota or credit is spent: " + text
	case e.status == http.StatusUnauthorized || e.status == http.StatusForbidden:
		return "the key was refused: " + text
	}
	return text
}

// outOfCreditCodes mark a status 429 that waiting will not cure.
var outOfCreditCodes = []string{
	"insufficient_quota",
	"credit_balance_exhausted",
	"organization_spend_limit_exceeded",
	"project_spend_limit_exceeded",
	"organization_usage_limit_exceeded",
	"enforced_spend_limit_reached",
}

func (e *apiError) hasCode(codes ...string) bool {
	return slices.ContainsFunc(e.codes, func(code string) bool { return slices.Contains(codes, code) })
}

// waitsForOtherCalls is true if OpenRouter has credit, but has reserved it for the calls that are under way.
func (e *apiError) waitsForOtherCalls() bool { return e.hasCode("openrouter_in_flight_budget") }

func (e *apiError) outOfCredit() bool {
	if e.status == http.StatusPaymentRequired {
		return !e.waitsForOtherCalls()
	}
	return slices.ContainsFunc(e.codes, func(code string) bool {
		// Gemini's daily quotas have PerDay in their names.
		return slices.Contains(outOfCreditCodes, code) || strings.Contains(code, "PerDay")
	})
}

// mayPass reports whether the same request may succeed later. The service's own advice overrides the status.
func (e *apiError) mayPass() bool {
	if e.outOfCredit() || e.tooLong() || e.shouldRetry == "false" {
		return false
	}
	if e.shouldRetry == "true" || e.waitsForOtherCalls() {
		return true
	}
	switch e.status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented:
		return false
	}
	return e.status >= http.StatusInternalServerError
}

// responseError returns the error that a response reports, or nil if it reports none. An error that may pass is a
// [plugin.TransientError], and any other is an [apiError].
func responseError(host string, response *http.Response, body []byte) error {
	var reply struct{ Error any }
	_ = json.Unmarshal(body, &reply) // A body that is not JSON becomes the message.
	if response.StatusCode == http.StatusOK && reply.Error == nil {
		return nil
	}

	e := &apiError{
		host:        host,
		status:      response.StatusCode,
		shouldRetry: response.Header.Get("X-Should-Retry"),
		retryAfter:  readRetryAfter(response.Header),
	}
	e.readDetails("", reply.Error)
	if e.message == "" {
		e.message = string(body[:min(len(body), 1000)])
	}
	e.message = strings.Join(strings.Fields(e.message), " ")

	if e.mayPass() {
		return &plugin.TransientError{Message: e.Error(), After: e.retryAfter}
	}
	return e
}

// readDetails fills in the error from a JSON value, which was found under the given key. The services nest their
// details differently, so it looks for each detail by its key at any depth.
func (e *apiError) readDetails(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		if message, ok := value["message"].(string); ok {
			e.message = cmp.Or(e.message, message)
		}
		for innerKey, inner := range value {
			e.readDetails(innerKey, inner)
		}
	case []any:
		for _, inner := range value {
			e.readDetails(key, inner)
		}
	case float64:
		// A gateway may answer 200, and pass on another service's status in the body.
		if key == "code" && e.status == http.StatusOK {
			e.status = int(value)
		}
	case string:
		delay, err := time.ParseDuration(value)
		switch {
		case key == "retryDelay" && err == nil:
			e.retryAfter = delay
		case key == "param":
			e.parameter = value
		case key == "flagged_input":
			e.flagged = true
		case key != "message":
			e.codes = append(e.codes, value)
		}
	}
}

// readRetryAfter returns how long the headers ask the client to wait, or 0 if they do not say.
func readRetryAfter(header http.Header) time.Duration {
	if wait, ok := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait
	}
	if wait, ok := parseWait(header.Get("Retry-After"), time.Second); ok {
		return wait
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(until))
	}
	return 0
}

// parseWait reads a positive number of some unit.
func parseWait(text string, unit time.Duration) (time.Duration, bool) {
	const longest = 1e9 // Many more seconds than this would overflow a Duration.
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
		return time.Duration(min(n, longest) * float64(unit)), true
	}
	return 0, false
}
