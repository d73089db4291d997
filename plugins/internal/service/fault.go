package service

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

// Fault is a service's refusal of a request, which trying again will not change.
type Fault struct {
	host    string
	status  int
	message string
	// Codes are all the names that the reply gave the fault.
	Codes []string
	// retry is the service's own advice, if it gave any.
	retry string
	after time.Duration
}

func (f *Fault) Error() string {
	text := fmt.Sprintf("%s answered %d %s: %.400s", f.host, f.status, http.StatusText(f.status), f.message)
	switch {
	case f.spent():
		return "the quota or credit is spent: " + text
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden:
		return "the key was refused: " + text
	}
	return text
}

// spentCodes mark a 429 that waiting will not cure.
var spentCodes = []string{
	"insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded", "project_spend_limit_exceeded",
	"organization_usage_limit_exceeded", "enforced_spend_limit_reached",
}

func (f *Fault) spent() bool {
	return f.status == http.StatusPaymentRequired || slices.ContainsFunc(f.Codes, func(code string) bool {
		return slices.Contains(spentCodes, code) || strings.Contains(code, "PerDay") // the latter names a quota of Gemini's
	})
}

func (f *Fault) classified() error {
	passing := slices.Contains([]int{http.StatusRequestTimeout, http.StatusTooManyRequests}, f.status) || (f.status >= 500 && f.status != http.StatusNotImplemented)
	if f.spent() || f.retry == "false" || (!passing && f.retry != "true") {
		return f
	}
	return &plugin.TransientError{Message: f.Error(), After: f.after}
}

// readFault returns nil for a reply that reports no fault. The services nest their details
// differently, so it looks for each by its name at any depth.
func readFault(host string, response *http.Response, body []byte) *Fault {
	var reply struct{ Error any }
	_ = json.Unmarshal(body, &reply)
	if response.StatusCode == http.StatusOK && reply.Error == nil {
		return nil
	}
	f := &Fault{host: host, status: response.StatusCode, retry: response.Header.Get("X-Should-Retry"), after: retryAfter(response.Header)}
	var visit func(name string, value any)
	visit = func(name string, value any) {
		switch v := value.(type) {
		case map[string]any:
			if message, ok := v["message"].(string); ok {
				f.message = cmp.Or(f.message, message)
			}
			for key, inner := range v {
				visit(key, inner)
			}
		case []any:
			for _, inner := range v {
				visit(name, inner)
			}
		case float64:
			if name == "code" && f.status == http.StatusOK { // a gateway that passes on another's fault
				f.status = int(v)
			}
		case string:
			if delay, err := time.ParseDuration(v); err == nil && name == "retryDelay" {
				f.after = delay
			} else if name != "message" {
				f.Codes = append(f.Codes, v)
			}
		}
	}
	visit("", reply.Error)
	f.message = strings.Join(strings.Fields(cmp.Or(f.message, string(body[:min(len(body), 1000)]))), " ")
	return f
}

func retryAfter(header http.Header) time.Duration {
	for _, hint := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(hint.name), 64); err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(hint.unit))
		}
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}
