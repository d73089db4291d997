package host

import (
	"encoding/json"
	"time"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/contract"
)

// Controls are the options of a component that are for the host. Its plugin never sees them.
type Controls struct {
	// Command starts the plugin, which is then not looked for.
	Command []string `json:"command,omitempty" jsonschema:"minItems=1" jsonschema_extras:"$comment=path"`
	// SHA256 is the checksum that the plugin's program must have.
	SHA256 string `json:"sha256,omitempty" jsonschema:"pattern=^[0-9a-fA-F]{64}$"`
	Limits Limits `json:"limits,omitzero"`
	Price  Price  `json:"price,omitzero"`
}

// ControlKeys lists the keys of [Controls].
func ControlKeys() []string { return []string{"command", "limits", "price", "sha256"} }

// ControlsOf returns the controls among a component's options. It refuses options that hold a secret.
func ControlsOf(choice component.Choice) (Controls, error) {
	if err := CheckSecrets(choice.Options); err != nil {
		return Controls{}, err
	}
	if len(choice.Options) == 0 {
		return Controls{}, nil
	}
	var controls Controls
	err := json.Unmarshal(choice.Options, &controls)
	return controls, err
}

// Limits bound the calls to a component. A zero value means the default.
type Limits struct {
	Concurrency       int     `json:"concurrency,omitempty" jsonschema:"minimum=1,maximum=1024"`
	RequestsPerMinute float64 `json:"requests_per_minute,omitempty" jsonschema:"exclusiveMinimum=0"`
	TokensPerMinute   int     `json:"tokens_per_minute,omitempty" jsonschema:"minimum=1"`
	Retries           *int    `json:"retries,omitempty" jsonschema:"minimum=0,maximum=100"`
	// Backoff is the longest wait before the first retry, such as 250ms.
	Backoff string `json:"backoff,omitempty"`
	// Timeout is the longest wait for a reply, such as 90s.
	Timeout string `json:"timeout,omitempty"`
}

const (
	// defaultConcurrency is for services. Any other component takes one call at a time.
	defaultConcurrency = 4
	defaultRetries     = 12
	defaultBackoff     = 250 * time.Millisecond
	// defaultTimeout is for services and outside plugins. What a built-in plugin computes itself has none.
	defaultTimeout = 2 * time.Minute
)

func (l Limits) concurrency(service bool) int {
	switch {
	case l.Concurrency != 0:
		return l.Concurrency
	case service:
		return defaultConcurrency
	}
	return 1
}

func (l Limits) retries() int {
	if l.Retries == nil {
		return defaultRetries
	}
	return *l.Retries
}

// parseDuration reads the limit with that key. An empty text gives the fallback.
func parseDuration(key, text string, fallback time.Duration) (time.Duration, error) {
	if text == "" {
		return fallback, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, contract.Invalid("limits."+key, "%q is not a time such as 90s or 5m", text)
	}
	return duration, nil
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input,omitempty" jsonschema:"minimum=0"`
	Output float64 `json:"output,omitempty" jsonschema:"minimum=0"`
}

// HasPrice reports whether the options give the price of the input and, for a model, of the output.
// A price of 0 counts, if it is written.
func HasPrice(choice component.Choice, kind contract.Kind) bool {
	var written struct {
		Price struct{ Input, Output *float64 }
	}
	_ = json.Unmarshal(choice.Options, &written) // a price of another form is none
	return written.Price.Input != nil && (written.Price.Output != nil || kind != contract.KindModel)
}
