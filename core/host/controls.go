package host

import (
	"encoding/json"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

// Controls are the keys beside a component's options that are the host's, and that its plugin never sees.
type Controls struct {
	// Command starts the plugin, in place of looking for it. SHA256 is the checksum that it must have.
	Command []string `json:"command,omitempty" jsonschema:"minItems=1" jsonschema_extras:"$comment=path"`
	SHA256  string   `json:"sha256,omitempty" jsonschema:"pattern=^[0-9a-fA-F]{64}$"`
	Limits  Limits   `json:"limits,omitzero"`
	Price   Price    `json:"price,omitzero"`
}

// ControlKeys lists the keys of [Controls].
func ControlKeys() []string { return []string{"command", "limits", "price", "sha256"} }

// Limits bound the calls to a component. 0 means the default.
type Limits struct {
	Concurrency       int     `json:"concurrency,omitempty" jsonschema:"minimum=1,maximum=1024"`
	RequestsPerMinute float64 `json:"requests_per_minute,omitempty" jsonschema:"exclusiveMinimum=0"`
	TokensPerMinute   int     `json:"tokens_per_minute,omitempty" jsonschema:"minimum=1"`
	Retries           *int    `json:"retries,omitempty" jsonschema:"minimum=0,maximum=100"`
	// Backoff is the longest wait before the first retry, and Timeout the longest for a reply, such as 90s.
	Backoff string `json:"backoff,omitempty"`
	Timeout string `json:"timeout,omitempty"`
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input,omitempty" jsonschema:"minimum=0"`
	Output float64 `json:"output,omitempty" jsonschema:"minimum=0"`
}

const (
	defaultConcurrency = 4
	defaultRetries     = 12
	defaultBackoff     = 250 * time.Millisecond
	// defaultTimeout is for services and outside plugins. The built-in ones' own work has none.
	defaultTimeout = 2 * time.Minute
)

func duration(key, text string, fallback time.Duration) (time.Duration, error) {
	if text == "" {
		return fallback, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, plugin.Invalid("limits."+key, "%q is not a time such as 90s or 5m", text)
	}
	return d, nil
}

// Controls returns the host's keys among the options. It refuses options that hold a secret.
func (c Choice) Controls() (controls Controls, err error) {
	if err := CheckSecrets(c.Options); err != nil {
		return Controls{}, err
	}
	if len(c.Options) > 0 {
		err = json.Unmarshal(c.Options, &controls)
	}
	return controls, err
}

// overlay returns one JSON object with the members of several, of which later ones win, and without some keys.
func overlay(objects []json.RawMessage, without ...string) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	for _, object := range objects {
		if err := json.Unmarshal(object, &members); err != nil && len(object) > 0 {
			return nil, err
		}
	}
	for _, key := range without {
		delete(members, key)
	}
	return json.Marshal(members)
}
