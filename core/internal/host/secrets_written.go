package host

// This file refuses a secret that is written into a spec. Options are saved with every result and model,
// so a key may only be named there, by its environment variable.

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

var (
	// credentialName matches the names of options, flags and headers that hold nothing but a secret.
	credentialName = regexp.MustCompile(`(?i)(api|access|secret|subscription|functions)[-_]?key$|` +
		`(api|access|auth|bearer|hf|refresh)[-_]?token$|(secret|password|passwd|authorization)$`)
	// ambiguousName matches names that often hold a secret, but may also hold a word or a model's token.
	ambiguousName = regexp.MustCompile(`(?i)^-*(key|token|auth|credentials?)$`)
	// queryName matches the parameters of an address that hold a secret.
	queryName = regexp.MustCompile(
		`(?i)(key|token|secret|password|passwd|pwd|signature|credentials?|authorization)$|^(sig|auth|code|jwt|pass)$`)
	// vendorKeyWithin finds a key within a text, by the prefix that its vendor gives it.
	vendorKeyWithin = regexp.MustCompile(`\b(sk-[\w-]{16,}|(hf|gsk)_[A-Za-z0-9]{20,}|AIza[\w-]{30,})`)
	// vendorKey matches such a key when it is a whole value.
	vendorKey = regexp.MustCompile(`^(Bearer )?` + vendorKeyWithin.String() + `$`)
	// randomText matches a long run of the characters that keys are made of.
	randomText = regexp.MustCompile(`^[\w+=.-]{20,}$`)
	// unbrokenText matches a long run of letters and digits, which is more likely a key than a word.
	unbrokenText = regexp.MustCompile(`^[A-Za-z0-9]{24,}$`)
	// identifierName matches the names whose values are long and random, and yet are no secret.
	identifierName = regexp.MustCompile(`(?i)(id|project|account|revision|commit|version)$`)
	// address matches a value that is an address and nothing else, and captures its host and the rest.
	address = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)(\S*)\s*$`)
	// userInfo matches the name and password in an address.
	userInfo = regexp.MustCompile(`://[^/?#\s]*@`)
	// typedWord matches a name or a value in YAML, in a flag or in a query.
	typedWord = regexp.MustCompile(`[^\s"'=:,?&#;{}\[\]]+`)
)

// CheckSecrets returns a [contract.OptionError] if a component's options hold a key or a password.
// The error does not repeat it.
func CheckSecrets(options json.RawMessage) error {
	path, found := findSecret("", decodeJSON(options))
	if !found {
		return nil
	}
	return contract.Invalid(strings.Join(path, "."), "holds a key or a password, which results would keep. "+
		"Put it in an environment variable, and name that in %s; for the openai plugin, key_header names the header "+
		"that takes it", KeyOption)
}

// findSecret returns the path to the first secret within a decoded JSON value. name is the option or the flag
// that the value belongs to.
func findSecret(name string, value any) (path []string, found bool) {
	switch value := value.(type) {
	case string:
		return nil, isSecret(name, value)
	case object:
		for _, member := range slices.Sorted(maps.Keys(value)) {
			if member == KeyOption {
				continue
			}
			if path, found := findSecret(member, value[member]); found {
				return append([]string{member}, path...), true
			}
		}
	case []any:
		for i, item := range value {
			if path, found := findSecret(flagBefore(value, i), item); found {
				return append([]string{strconv.Itoa(i)}, path...), true
			}
		}
	}
	return nil, false
}

// flagBefore takes the items for the words of a command. It returns the flag whose value is item i, or "".
func flagBefore(items []any, i int) string {
	if i == 0 {
		return ""
	}
	flag, _ := items[i-1].(string)
	if !strings.HasPrefix(flag, "-") || strings.Contains(flag, "=") {
		return ""
	}
	return flag
}

func isSecret(name, value string) bool {
	if parts := address.FindStringSubmatch(value); parts != nil {
		host, rest := parts[1], parts[2]
		return strings.Contains(host, "@") || addressHoldsSecret(rest)
	}

	// A command's word may be --flag=value or NAME=value.
	flag, rest, joined := strings.Cut(value, "=")
	if joined && !strings.ContainsAny(flag, " \n") && isSecret(flag, rest) {
		return true
	}

	if vendorKey.MatchString(value) {
		return true
	}
	// An option such as "password" may name the file that holds the secret.
	if credentialName.MatchString(name) && len(value) >= shortestSecret && !isFile(value) {
		return true
	}
	return ambiguousName.MatchString(name) && looksRandom(value)
}

// addressHoldsSecret looks at what follows an address's host.
func addressHoldsSecret(rest string) bool {
	path, query := rest, ""
	if start := strings.IndexAny(rest, "?#"); start >= 0 {
		path = rest[:start]
		query = rest[start:]
	}
	if slices.ContainsFunc(strings.Split(path, "/"), vendorKey.MatchString) {
		return true
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("?#&;", r) }
	return slices.ContainsFunc(strings.FieldsFunc(query, isSeparator), parameterHoldsSecret)
}

// parameterHoldsSecret looks at one name=value of a query.
func parameterHoldsSecret(parameter string) bool {
	if unescaped, err := url.QueryUnescape(parameter); err == nil {
		parameter = unescaped
	}
	name, value, _ := strings.Cut(parameter, "=")
	hasSecretName := queryName.MatchString(name) && value != ""
	hasOpaqueValue := unbrokenText.MatchString(value) && looksRandom(value) && !identifierName.MatchString(name)
	return hasSecretName || hasOpaqueValue || vendorKey.MatchString(name) || vendorKey.MatchString(value)
}

// looksRandom reports whether a value is long, has a digit, and has only the characters that keys are made of.
func looksRandom(value string) bool {
	return randomText.MatchString(value) && strings.ContainsAny(value, "0123456789")
}

// MaskSecrets masks what may be a secret in text that a user typed, so that a message can quote it.
func MaskSecrets(text string) string {
	text = userInfo.ReplaceAllString(text, "://"+secretMask+"@")
	previous := ""
	return typedWord.ReplaceAllStringFunc(text, func(word string) string {
		// A word is taken for the value of the word before it. Of a dotted key, only the last part counts.
		name := previous[strings.LastIndex(previous, ".")+1:]
		previous = word
		hasSecretName := credentialName.MatchString(name) || queryName.MatchString(name) || name == "Bearer"
		if hasSecretName || (unbrokenText.MatchString(word) && !identifierName.MatchString(name)) {
			return secretMask
		}
		return vendorKeyWithin.ReplaceAllString(word, secretMask)
	})
}
