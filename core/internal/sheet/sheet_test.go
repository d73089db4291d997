package sheet

import "testing"

func TestOnlyWhatBeginsLikeAFormulaIsGuarded(t *testing.T) {
	for text, want := range map[string]string{
		"=1+2":    "'=1+2",
		"  @name": "'  @name",
		"-1+2":    "'-1+2",
		"＝1":      "'＝1",
		"'=1":     "''=1",
		"":        "",
		"a = b":   "a = b",
		"'tis":    "'tis",
		"-1.5":    "-1.5",
		"+20%":    "+20%",
		"-1e-3":   "-1e-3",
	} {
		if got := Guard(text); got != want {
			t.Errorf("Guard(%q) is %q, want %q", text, got, want)
		}
		if got := Unguard(want); got != text {
			t.Errorf("Unguard(%q) is %q, want %q", want, got, text)
		}
	}
}
