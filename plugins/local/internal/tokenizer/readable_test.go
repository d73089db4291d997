package tokenizer

import "testing"

func TestMostlyUnknownCountsCharactersAndNotTokens(t *testing.T) {
	w := loadTiny(t, "tiny-bert")
	const thai = "พัสดุยังไม่มาถึง"
	for _, c := range []struct {
		text  string
		limit int
		want  bool
	}{
		{thai, 64, true},
		{thai + ".", 64, true},
		{thai + " 1-2-3-4-5-6-1-2-3-4-5-6-1-2-3-4", 64, true},
		{"a " + thai, 64, true},
		{"😡", 64, true},
		{"it is late 😡", 64, false},
		{"the parcel from the shop is late " + thai, 64, false},
		{"a a a a " + thai, 4, false},
		{"1.5", 64, false},
		{"", 64, false},
	} {
		if got := w.MostlyUnknown(c.text, c.limit); got != c.want {
			t.Errorf("%q within %d tokens: got %v, want %v", c.text, c.limit, got, c.want)
		}
	}
}

func TestAScriptThatIsOnlySpelledIsUnknown(t *testing.T) {
	const russian = "Посылка не пришла"
	if !loadTiny(t, "tiny-roberta").MostlyUnknown(russian, 64) {
		t.Error("a vocabulary of bytes and English words is said to read Russian")
	}
	t.Run("published", func(t *testing.T) {
		for name, want := range map[string]bool{
			"intfloat/e5-small-v2": true,
			"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": false,
		} {
			tokenizer := loadPublished(t, name)
			for _, text := range []string{russian, "Η ταινία", "لم يصل", "पार्सल नहीं आया", "荷物が届かない", "안 왔어요"} {
				if got := tokenizer.MostlyUnknown(text, 64); got != want {
					t.Errorf("%s on %q: got %v, want %v", name, text, got, want)
				}
			}
		}
	})
}
