package spec

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestAWrittenSpecReadsBackToTheSameValues(t *testing.T) {
	for _, text := range []string{"010", "09", "0o17", "1_000", "1e3", "null", "<<", "a, b", "a #1", "!a", "\u00a0a"} {
		s := check.Must(load(t, minimalSpec))(t).Spec
		s.Task.Labels[0].Name = text
		s.Seeds.Texts = map[string][]SeedText{text: {{text}}}
		s.Kernel.Options = map[string]any{"untyped": text}
		written := check.Must(s.YAML())(t)
		if again := check.Must(load(t, string(written)))(t).Spec; !reflect.DeepEqual(again, s) {
			t.Errorf("%q: got %+v from\n%s", text, again, written)
		}
	}
}

func TestEveryBuiltInExperimentResolvesToASpecThatResolvesToItself(t *testing.T) {
	if len(Experiments()) < 3 {
		t.Fatalf("got the experiments %v, want at least 3", Experiments())
	}
	for _, name := range Experiments() {
		original := check.Must(loadFirst(name, nil))(t).Spec
		written := check.Must(original.YAML())(t)
		reloaded := check.Must(load(t, string(written)))(t).Spec
		rewritten := check.Must(reloaded.YAML())(t)
		if !bytes.Equal(rewritten, written) {
			t.Errorf("%s was\n%s\nand became\n%s", name, written, rewritten)
		}
	}
}
