package host

// This file hands API keys from the environment to the components that ask for them, and keeps those keys out of
// logs and errors.

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/langkern/langkern/internal/contract"
)

// KeyOption is the option that names the environment variable with a component's API key.
const KeyOption = "api_key_env"

const (
	// shortestSecret keeps a dummy key, such as "none", from blanking ordinary words.
	shortestSecret = 8
	// secretMask is what a message shows in place of a secret.
	secretMask = "[secret]"
)

var (
	variableName       = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	secretVariableName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)
)

// secrets remembers the secret values that components have been given. The zero value knows none.
type secrets struct {
	mu     sync.Mutex
	values []string
}

// variables returns the environment variables that a component gets: those that its description declares, and
// the one that holds its API key. It remembers which of their values are secret.
func (s *secrets) variables(
	description contract.Description, options json.RawMessage, getenv func(string) string,
) (map[string]string, error) {
	keyVariable, err := keyVariableOf(options, getenv)
	if err != nil {
		return nil, err
	}

	variables := map[string]string{}
	for _, name := range append(slices.Clip(description.Env), keyVariable) {
		value := getenv(name)
		if name == "" || value == "" {
			continue
		}
		variables[name] = value
		if name == keyVariable || secretVariableName.MatchString(name) {
			s.remember(strings.TrimSpace(value))
		}
	}
	return variables, nil
}

// keyVariableOf returns the value of [KeyOption], or "" if the options have none.
func keyVariableOf(options json.RawMessage, getenv func(string) string) (string, error) {
	var named struct {
		Variable string `json:"api_key_env"`
	}
	_ = json.Unmarshal(options, &named) // its type is the plugin's concern
	if named.Variable != "" && !variableName.MatchString(named.Variable) {
		// It may be the key itself, so the message does not repeat it.
		const message = "must be the name of an environment variable, in capitals, and not the key itself"
		return "", contract.Invalid(KeyOption, message)
	}

	key := strings.TrimSpace(getenv(named.Variable))
	if looksRandom(key) && strings.Contains(string(options), key) {
		const message = "the key in $%s is also written in an option, which results would keep; remove it there"
		return "", contract.Invalid(KeyOption, message, named.Variable)
	}
	return named.Variable, nil
}

func (s *secrets) remember(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) >= shortestSecret && !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
	}
}

// redact masks every known secret in a text.
func (s *secrets) redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, secretMask)
	}
	return text
}

// redactError returns an error that holds no secret. An option's error and a transient one keep their types.
func (s *secrets) redactError(err error) error {
	if err == nil {
		return nil
	}
	message := s.redact(err.Error())
	if message == err.Error() {
		return err
	}
	if optionErr, ok := errors.AsType[*contract.OptionError](err); ok {
		return contract.Invalid(optionErr.Option, "%s", s.redact(optionErr.Message))
	}
	if transient, ok := errors.AsType[*contract.TransientError](err); ok {
		return &contract.TransientError{Message: message, After: transient.After}
	}
	return errors.New(message)
}
