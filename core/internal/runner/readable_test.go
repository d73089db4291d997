package runner

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// evalRows returns a table in which each of the texts is a row.
func evalRows(texts ...string) string {
	table := "text,label\n"
	for i, text := range texts {
		table += fmt.Sprintf("%s %d,%s\n", text, i, []string{"aaa", "zzz"}[i%2])
	}
	return table
}

func TestARunStopsIfMostRowsAreInAScriptThatTheEmbedderCannotRead(t *testing.T) {
	p := newProject(t)
	check.File(t, p.dir, "russian.csv", evalRows("посылка", "счёт", "возврат", "aab"))
	for set, want := range map[string]string{
		"task.eval.file=" + p.dir + "/russian.csv":  "task.eval: most of these texts are in the Cyrillic script",
		"seeds.texts={aaa: [счёт], zzz: [посылка]}": "seeds.texts: most of these texts are in the Cyrillic script",
	} {
		_, err := p.sweep(set).Run(t.Context(), p.options(want[:4]))
		check.Fails(t, err, want, "the embedder letters", "set task.language")
		check.Equal(t, "whether it is an error in the spec", errors.As(err, new(*spec.Error)), true)
	}

	_, err := p.sweep("seeds.texts.aaa=[счёт]", "task.language=ru").Run(t.Context(), p.options("named"))
	check.Fails(t, err, "task.language changes only the default embedder")
}

func TestARunGoesOnWithAFewForeignRowsOrEmojiOrAScriptThatIsRead(t *testing.T) {
	p := newProject(t)
	for folder, texts := range map[string][]string{
		"half":  {"посылка", "счёт", "aab", "zzy"},
		"emoji": {"😡", "👍", "🎉", "aab"},
		"read":  {"δέμα", "λογαριασμός", "επιστροφή", "счёт"},
	} {
		check.File(t, p.dir, "eval.csv", evalRows(texts...))
		check.Equal(t, "the rows scored in "+folder, p.run(folder).NEval, 4)
	}
}

func TestTheProbeIsSpreadOverTheRowsThatAreNotInLatin(t *testing.T) {
	var rows []contract.Item
	for i := range 1000 {
		rows = append(rows, contract.Item{Text: "parcel", Text2: []string{"box", "δέμα", "счёт", "счёт"}[i/250]})
	}
	probe := newScriptProbe(rows)
	check.Equal(t, "the share", probe.share, 0.75)
	check.Equal(t, "the script", probe.script, "Cyrillic")
	check.Equal(t, "the sample's size", len(probe.sample), maxProbeRows)
	check.Equal(t, "the sample's Greek rows", strings.Count(fmt.Sprint(probe.sample), "δέμα"), 11)
}
