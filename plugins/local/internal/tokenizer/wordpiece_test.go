package tokenizer

import "testing"

func TestMostlyUnknownCountsCharactersAndNotTokens(t *testing.T) {
	w := tinyWordPiece(t)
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
