package spec

// This file reads task.language, and changes the default embedder for a language other than English.

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

const (
	// LanguageKey is the key that names the language of the user's texts.
	LanguageKey = "task.language"
	// multilingualPart replaces the default stack's features.
	multilingualPart = "features/multilingual"
	// multilingualModel is the embedder's model in multilingualPart.
	multilingualModel = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

// languageCode returns the BCP 47 code for a code or an English name. For any kind of English, and for no language at
// all, it returns "". That keeps a spec that says English the same as one that says nothing.
func languageCode(written string) (string, error) {
	written = strings.TrimSpace(written)
	if written == "" {
		return "", nil
	}
	tag, err := language.Parse(written)
	if err != nil || !isNamedLanguage(tag) {
		var found bool
		tag, found = languagesByName()[strings.ToLower(written)]
		if !found {
			return "", fmt.Errorf("unknown language %q; give a code, such as es or pt-BR, "+
				"or a name in English, such as Spanish", written)
		}
	}
	if base, _ := tag.Base(); base.String() == "en" {
		return "", nil
	}
	return tag.String(), nil
}

// isNamedLanguage is false for a code that is well formed but has no language that CLDR names. Most words of three
// letters are the code of some rare language, so a slip would otherwise pass.
func isNamedLanguage(tag language.Tag) bool {
	base, confidence := tag.Base()
	return confidence == language.Exact && display.English.Languages().Name(base) != ""
}

// languagesByName has the languages by their English names, in lower case.
var languagesByName = sync.OnceValue(func() map[string]language.Tag {
	byName := map[string]language.Tag{}
	for _, tag := range display.Values.Tags() {
		name := strings.ToLower(display.English.Tags().Name(tag))
		if _, taken := byName[name]; !taken && isNamedLanguage(tag) {
			byName[name] = tag
		}
	}
	// CLDR gives these languages other names.
	for name, code := range map[string]string{
		"bengali": "bn", "farsi": "fa", "mandarin": "zh", "norwegian": "no", "tagalog": "fil",
	} {
		byName[name] = language.Make(code)
	}
	return byName
})

// needsMultilingual reports whether a merged spec names a language other than English.
// An unknown language is reported later, by [specChecker.checkLanguage].
func needsMultilingual(merged map[string]any) bool {
	task, _ := merged["task"].(map[string]any)
	written, _ := task["language"].(string)
	code, _ := languageCode(written)
	return code != ""
}

// englishByDefault lists the embedders that take an English model if they are given none.
var englishByDefault = []string{"local", "transformers"}

// useMultilingualModel fills in the model of each such embedder that leaves it out.
func useMultilingualModel(features any) {
	list, _ := features.([]any)
	for _, entry := range list {
		feature, _ := entry.(map[string]any)
		embedder, _ := feature["embedder"].(map[string]any)
		name, _ := embedder["plugin"].(string)
		// A revision belongs to one model, so it names the plugin's own default.
		if slices.Contains(englishByDefault, name) && embedder["model"] == nil && embedder["revision"] == nil {
			embedder["model"] = multilingualModel
		}
	}
}

// checkLanguage replaces task.language by its code.
func (c *specChecker) checkLanguage() {
	code, err := languageCode(c.Spec.Task.Language)
	if err != nil {
		c.fail(LanguageKey, "%v", err)
	}
	c.Spec.Task.Language = code
}
