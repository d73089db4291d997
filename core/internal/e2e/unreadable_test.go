package e2e

// These tests are of texts that the embedder cannot read, because its vocabulary has none of their words.

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/check"
)

// thai is one unknown token to the tiny embedder.
const thai = "พัสดุยังไม่มาถึง"

// unreadableSpec writes a spec in which one of five seeds and two of three evaluation rows are unreadable.
func unreadableSpec(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check.File(t, dir, "rows.csv", "text,label\nmy parcel is lost,delivery\n"+thai+"แล้ว.,delivery\n😡,billing\n")
	embedder := check.Must(filepath.Abs(tinyEmbedder))(t)
	return check.File(t, dir, "spec.yaml", fmt.Sprintf(`
name: unreadable
use: [stacks/offline]
task: {description: Messages., labels: [billing, delivery], eval: {file: rows.csv}}
features: [{embedder: {plugin: local, model: %q}}]
seeds:
  texts:
    billing: [the bill is too high, send a refund]
    delivery: [the parcel is late, where is the box, %s]
chain: {count: 1, steps: 4}
`, embedder, thai))
}

// wantUnreadableNote expects a run of unreadableSpec to score all its rows, and to note those that it cannot read.
func wantUnreadableNote(t *testing.T, out string) {
	t.Helper()
	run := summaryOf(t, out).Runs[0]
	check.Equal(t, "the scored rows", run.NEval, 3)

	const counts = "1 of 5 seeds and 2 of 3 evaluation rows"
	isTheNote := func(note string) bool {
		return strings.Contains(note, counts) && strings.HasSuffix(note, machine.UnreadableAdvice)
	}
	if !slices.ContainsFunc(run.Notes, isTheNote) {
		t.Errorf("got the notes %q, want one that has %q and ends with advice", run.Notes, counts)
	}
}

func TestARunCountsUnreadableTextsAlsoFromTheCacheOrACheckpoint(t *testing.T) {
	t.Parallel()
	spec := unreadableSpec(t)
	user := newAccount(t)
	wantUnreadableNote(t, user.results("run", spec, "--cache=on"))
	wantUnreadableNote(t, user.results("run", spec, "--cache=replay"))

	sweep := planSweep(t, spec)
	out, _ := interruptSweep(t, sweep, 2)
	wantUnreadableNote(t, finishSweep(t, sweep, out))
}

func TestAnUnreadableTextGetsNoAnswerAndARefitCountsIt(t *testing.T) {
	t.Parallel()
	model := runSpec(t, unreadableSpec(t)).model(t)
	classifier := check.Must(model.Open(t.Context(), classifyOptions()))(t)
	defer classifier.Close()

	inputs := []classify.Input{{Text: "😡", Explain: 2}, {Text: "the parcel is late 😡", Explain: 2}}
	predictions := check.Must(classifier.Predict(t.Context(), inputs))(t)
	emojiOnly, mixed := predictions[0], predictions[1]
	if !reflect.DeepEqual(emojiOnly, classify.Prediction{Unreadable: true}) {
		t.Errorf("got %+v, want nothing but Unreadable", emojiOnly)
	}
	check.Equal(t, "whether a text with some known words is unreadable", mixed.Unreadable, false)
	wantNotEqual(t, "its label", mixed.Label, "")
	wantNotEqual(t, "its explanation", mixed.Explanation, nil)

	sentences := append(model.Support(),
		classify.Sentence{Text: "ฉันถูกเรียกเก็บเงิน", Label: "billing"},
		classify.Sentence{Text: "a fee", Label: "billing"},
	)
	_, changes, err := model.Refit(t.Context(), sentences, classifyOptions())
	check.OK(t, err)
	check.Equal(t, "the sentences added", changes.Added, 2)
	check.Equal(t, "the unreadable sentences", changes.Unreadable, 1)
}

func TestThePageSaysThatATextIsUnreadable(t *testing.T) {
	t.Parallel()
	run := runSpec(t, unreadableSpec(t))
	page := openPage(t, startServer(t, langkern(t, "serve", run.dir, "--listen=0")))

	page.typeInto("#text", thai)
	page.click("button")
	check.Equal(t, "the notices for an unreadable text", len(page.visibleTexts("#unreadable:not([hidden])")), 1)
	check.Equal(t, "the answers for an unreadable text", len(page.visibleTexts("#answer")), 0)

	page.typeInto("#text", " the parcel from the shop is late")
	page.click("button")
	check.Equal(t, "the labels for a readable text", len(page.visibleTexts("#answer:not([hidden]) #label")), 1)
	check.Equal(t, "the notices for a readable text", len(page.visibleTexts("#unreadable")), 0)
}

func TestPredictCountsUnreadableRowsAndLeavesTheirAnswersEmpty(t *testing.T) {
	t.Parallel()
	run := runSpec(t, unreadableSpec(t))
	output := newAccount(t).mustWithInput("my parcel is lost\n"+thai+"\n", "predict", run.dir)
	wantContains(t, "the output", output,
		thai+",,,,\n", "Rows classified: 1.", "not read: 1, the first at line 2", machine.UnreadableAdvice)
}
