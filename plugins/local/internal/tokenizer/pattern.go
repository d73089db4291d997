package tokenizer

import (
	"iter"
	"regexp"

	"github.com/dlclark/regexp2"

	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// patternConfig is a literal string or a regular expression. Go's own regexp lacks the lookahead that these use.
type patternConfig struct{ String, Regex string }

func (p patternConfig) compile() (*regexp2.Regexp, error) {
	source := p.Regex + regexp.QuoteMeta(p.String)
	re, err := regexp2.Compile(source, regexp2.None)
	if err != nil {
		return nil, modelfile.Unsupported("the pattern %q", source)
	}
	return re, nil
}

// split yields the matches of re with true, and the text between them with false. It yields no empty part.
func split(re *regexp2.Regexp, text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		runes := []rune(text) // regexp2 counts in runes
		start := 0
		yieldUpTo := func(end int, matched bool) bool {
			part := runes[start:end]
			start = end
			if len(part) == 0 {
				return true
			}
			return yield(string(part), matched)
		}
		// Matching fails only by timing out, and no time limit is set.
		for m, _ := re.FindRunesMatch(runes); m != nil; m, _ = re.FindNextMatch(m) {
			if !yieldUpTo(m.Index, false) || !yieldUpTo(m.Index+m.Length, true) {
				return
			}
		}
		yieldUpTo(len(runes), false)
	}
}
