package e2e

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/check"
)

// thai is one unknown token to the tiny embedder.
const thai = "พัสดุยังไม่มาถึง"

// withUnreadableTexts returns a spec with one unreadable seed of five, and two unreadable evaluation rows of three.
func withUnreadableTexts(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check.File(t, dir, "rows.csv", "text,label\nmy parcel is lost,delivery\n"+thai+"แล้ว.,delivery\n😡,billing\n")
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
`, check.Must(filepath.Abs("../../plugins/local/testdata/tiny-bert"))(t), thai))
}

func wantUnreadableNote(t *testing.T, dir string) {
	t.Helper()
	r := check.Must(result.Open(result.Folder{Dir: dir}))(t).Runs[0]
	counts := func(note string) bool {
		return strings.Contains(note, "1 of 5 seeds and 2 of 3 evaluation rows") &&
			strings.HasSuffix(note, classify.UnreadableAdvice)
	}
	if !slices.ContainsFunc(r.Notes, counts) || r.NEval != 3 {
		t.Errorf("got %q and %d scored rows, want a note of 1 seed and 2 rows, and 3 scored rows", r.Notes, r.NEval)
	}
}

func TestARunCountsUnreadableTextsAlsoFromTheCacheOrACheckpoint(t *testing.T) {
	t.Parallel()
	spec := withUnreadableTexts(t)
	cache := t.TempDir()
	for _, mode := range []string{"on", "replay"} {
		out := t.TempDir()
		cmd := langkern(t, "run", spec, "--out", out, "--cache", mode)
		cmd.Env = append(cmd.Env, "LANGKERN_CACHE="+cache)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		wantUnreadableNote(t, out)
	}
	sweep := planned(t, spec)
	dir, _ := stopped(t, sweep, 2)
	wantUnreadableNote(t, complete(t, sweep, dir))
}

func TestAnUnreadableTextGetsNoAnswerAndARefitCountsIt(t *testing.T) {
	t.Parallel()
	m := check.Must(classify.Read(run(t, withUnreadableTexts(t)).dir))(t)
	c := check.Must(m.Open(t.Context(), opening()))(t)
	defer c.Close()
	inputs := []classify.Input{{Text: "😡", Explain: 2}, {Text: "the parcel is late 😡", Explain: 2}}
	got := check.Must(c.Predict(t.Context(), inputs))(t)
	if !reflect.DeepEqual(got[0], classify.Prediction{Unreadable: true}) {
		t.Errorf("got %+v, want nothing but Unreadable", got[0])
	}
	if got[1].Unreadable || got[1].Label == "" || got[1].Explanation == nil {
		t.Errorf("got %+v, want an explained label", got[1])
	}

	added := []classify.Sentence{{Text: "ฉันถูกเรียกเก็บเงิน", Label: "billing"}, {Text: "a fee", Label: "billing"}}
	_, changes, err := m.Refit(t.Context(), append(m.Support(), added...), opening())
	check.OK(t, err)
	if changes.Added != 2 || changes.Unreadable != 1 {
		t.Errorf("got %+v, want 2 added and 1 unreadable", changes)
	}
}

func TestThePageSaysThatATextIsUnreadable(t *testing.T) {
	t.Parallel()
	page := openPage(t, serving(t, langkern(t, "serve", run(t, withUnreadableTexts(t)).dir, "--listen=0")))
	page.write("#text", thai)
	page.click("button")
	notice := page.texts("#unreadable:not([hidden])")
	if len(notice) != 1 || len(page.texts("#answer")) > 0 {
		t.Errorf("got %q and %q, want the notice and no answer", notice, page.texts("#answer"))
	}
	page.write("#text", " the parcel from the shop is late")
	page.click("button")
	label := page.texts("#answer:not([hidden]) #label")
	if len(label) != 1 || len(page.texts("#unreadable")) > 0 {
		t.Errorf("got %q and %q, want a label and no notice", label, page.texts("#unreadable"))
	}
}

func TestPredictCountsUnreadableRowsAndLeavesTheirAnswersEmpty(t *testing.T) {
	t.Parallel()
	f := run(t, withUnreadableTexts(t))
	output := check.Must(newAccount(t).do("my parcel is lost\n"+thai+"\n", "predict", f.dir))(t)
	for _, want := range []string{thai + ",,,\n", "Rows classified: 1.", "not read: 1, the first at line 2", classify.UnreadableAdvice} {
		if !strings.Contains(output, want) {
			t.Errorf("got %s, want it to have %q", output, want)
		}
	}
}
