package host

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// KeyOption names the environment variable that holds a component's key.
const KeyOption = "api_key_env"

var (
	secretName   = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)
	variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

// shortestSecret keeps a stand-in key, such as "none", from blanking ordinary words.
const shortestSecret = 8

// variables returns those that a component gets, and notes which of them are secret.
func (h *Host) variables(d plugin.Description, options json.RawMessage) (map[string]string, error) {
	var named struct {
		Key string `json:"api_key_env"`
	}
	_ = json.Unmarshal(options, &named) // its type is the plugin's concern
	if named.Key != "" && !variableName.MatchString(named.Key) {
		// It may be the key itself, so it is not repeated.
		return nil, plugin.Invalid(KeyOption, "must be the name of an environment variable, in capitals, and not the key itself")
	}
	key := strings.TrimSpace(h.config.Getenv(named.Key))
	if looksRandom(key) && strings.Contains(string(options), key) {
		return nil, plugin.Invalid(KeyOption, "the key in $%s is also written in an option, which results would keep; "+
			"remove it there", named.Key)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	vars := map[string]string{}
	for _, name := range append(slices.Clip(d.Env), named.Key) {
		value := h.config.Getenv(name)
		if name == "" || value == "" {
			continue
		}
		vars[name] = value
		if value = strings.TrimSpace(value); (name == named.Key || secretName.MatchString(name)) && len(value) >= shortestSecret && !slices.Contains(h.secrets, value) {
			h.secrets = append(h.secrets, value)
		}
	}
	return vars, nil
}

func (h *Host) redact(text string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, secret := range h.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

// redacted returns an error that means the same, and holds no secret.
func (h *Host) redacted(err error) error {
	if err == nil || h.redact(err.Error()) == err.Error() {
		return err
	}
	if option, ok := errors.AsType[*plugin.OptionError](err); ok {
		return plugin.Invalid(option.Option, "%s", h.redact(option.Message))
	}
	if transient, ok := errors.AsType[*plugin.TransientError](err); ok {
		return &plugin.TransientError{Message: h.redact(err.Error()), After: transient.After}
	}
	return errors.New(h.redact(err.Error()))
}
