package script

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestATextsScriptIsThatOfMostOfItsLetters(t *testing.T) {
	for text, want := range map[string]string{
		"Crème brûlée":          Latin,
		"Мой iPhone не пришёл":  "Cyrillic",
		"the word да is common": Latin,
		"PCが壊れました":              "Hiragana",
		"พัสดุ 12345678":        "Thai",
		"12:30 🙂":               "",
	} {
		check.Equal(t, "the script of "+text, Main(text), want)
	}
}
