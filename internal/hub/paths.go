package hub

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	pathVariables     = []string{"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_TOKEN_PATH"}
	variableReference = regexp.MustCompile(`\$(\w+|\{\w+\})`)
)

// ExpandPaths returns a getenv that expands ~ and $NAME in the variables that hold paths, as Hugging Face's tools do.
// A name that is not set stays as it is written.
func ExpandPaths(getenv func(string) string) func(string) string {
	return func(name string) string {
		value := getenv(name)
		if !slices.Contains(pathVariables, name) {
			return value
		}
		if value == "~" || strings.HasPrefix(filepath.ToSlash(value), "~/") {
			if home, err := os.UserHomeDir(); err == nil {
				value = home + value[1:]
			}
		}
		return variableReference.ReplaceAllStringFunc(value, func(reference string) string {
			if expanded := os.Expand(reference, getenv); expanded != "" {
				return expanded
			}
			return reference
		})
	}
}
