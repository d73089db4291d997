package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOutputIsLoggedInWholeLinesWithoutSecrets(t *testing.T) {
	var known secrets
	known.remember("not-a-real-key")
	var got []string
	output := &outputLog{redact: known.redact, log: func(line string) { got = append(got, line) }}

	for _, piece := range []string{"key: not-a-", "real-key\r\n", strings.Repeat("x", 2*longestLine), "\nunfinished"} {
		_, _ = fmt.Fprint(output, piece)
	}
	if want := []string{"key: [secret]", strings.Repeat("x", longestLine)}; !slices.Equal(got, want) {
		t.Errorf("got the lines %.40q, want %.40q", got, want)
	}
}

func TestOnlyTheLastLinesOfOutputAreKept(t *testing.T) {
	output := &outputLog{redact: new(secrets).redact, log: func(string) {}}
	want := "\nIts last output was:"
	for i := range keptLines + 5 {
		_, _ = fmt.Fprintln(output, i)
		if i >= 5 {
			want += fmt.Sprint("\n  ", i)
		}
	}
	if got := output.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
