package spec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
)

// loadChecked also checks the kernel's options, as those of a plugin that takes a number and a text.
func loadChecked(t *testing.T, text string, sets ...string) (*Experiment, error) {
	t.Helper()
	e, err := Load(check.File(t, t.TempDir(), "t.yaml", text), sets)
	if err != nil {
		return nil, err
	}
	describe := func(plugin.Kind, string, host.Controls) (plugin.Description, error) {
		return plugin.Description{Schema: []byte(`{"type": "object", "additionalProperties": false,
			"properties": {"gamma": {"type": ["number", "string"]}, "revision": {"type": "string"}}}`)}, nil
	}
	for _, v := range e.Variants {
		d := check.Must(v.Document())(t)
		if err := d.CheckOptions("kernel", plugin.KindKernel, &d.Spec.Kernel, describe); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func TestScalarsFollowTheCoreSchemaOfYAML12(t *testing.T) {
	for text, want := range map[string]any{
		"010": 10, "-008": -8, "+7": 7, "0o17": 15, "0x1F": 31, "1e3": 1000.0, ".5": 0.5, "010.50": 10.5, "TRUE": true,
		"1_000": "1_000", "0b1": "0b1", "1:30": "1:30", "2024-01-02": "2024-01-02", "-0x1F": "-0x1F", "0O17": "0O17",
		"yes": "yes", ".inf": ".inf", "1e999": "1e999", "~": nil, `"010"`: "010",
	} {
		file := check.Must(parseFile("t.yaml", ".", []byte("key: "+text)))(t)
		set := check.Must(parseSet("", "key="+text))(t)
		if file.tree["key"] != want || set.value != want {
			t.Errorf("%s: got %#v in a file and %#v in --set, want %#v", text, file.tree["key"], set.value, want)
		}
	}
}

func TestAMessageHasTheUsersLineAndTheUsualCause(t *testing.T) {
	for _, c := range []struct{ text, where, cause string }{
		{"seeds:\n  prompts:\n    - {user: Write one, short text}", ":7", `unknown key "short text"`},
		{"seeds:\n  prompts:\n    - {user: Write one, start}", ":7", "holds a comma in quotes"},
		{"search: {c0: 10, 100}", ":5", "a list in brackets"},
		{"search:\n  c0: 10, 100", ":6: search.c0: ", "write [10, 100]"},
		{"search:\n  c: 0,5", ":6", "decimal point"},
		{"sweep:\n  grid:\n    chain.accept: all, mh", ":7", "write [all, mh]"},
		{"use: stacks/local, stacks/glue", ":5", "write [stacks/local, stacks/glue]"},
		{"seeds:\n  texts:\n    bad:\n      - Refund: today", ":8", "in quotes if it holds a colon"},
		{"seeds:\n  prompts:\n    - start: a\n      user: Note: this", ":8", "holds a colon in quotes"},
		{"seeds:\n  prompts:\n    - user: {label}", ":7", "begins with {"},
		{"seeds:\n  prompts:\n    - start: a\n      user: \"A\" b", ":8", "begins with a quotation mark"},
		{"seeds:\n  texts:\n    bad: [null]", ":7", "in quotes if it is null"},
		{"seeds:\n  texts:\n    bad:\n      - Order #12 is late", ":8", `"#12 is late" is read as a comment`},
		{"seeds:\n  texts:\n    bad:\n      - So slow #fail", ":8", `"#fail" is read as a comment`},
		{"seeds:\n  prompts:\n    - user: #1 shop", ":7", `"#1 shop" is read as a comment`},
		{"seeds:\n  texts:\n    bad:\n      - !urgent now", ":8", "begins with ! in quotes"},
		{"seeds:\n  texts:\n    bad:\n      - *sigh", ":8", "begins with a sign"},
		{"seeds:\n  model: \"C:\\models\"", ":6", "single quotes"},
		{"chain:\n  count: 1\n\tsteps: 3", ":7", "indent with spaces"},
		{"chain:\n\u00a0\u00a0steps: 3", ":6", "ordinary spaces"},
		{"chain:\n    count: 1\n    refresh: 1\n  steps: 3", ":8", "indent the line"},
		{"seed:\u00a02\nrepeats: 2", ":5", "no-break space"},
		{"```", ":5", "Markdown fence"},
		{"solver:\n  class_weight:\n    bad: x", ":7", `must be a number, not "x"`},
		{`seed: "7"`, ":5", "without quotes"},
		{"chain:\n  steps:3", ":5", "a colon and a space"},
		{"chain:\n  steps: 1_000", ":6", `not "1_000"`},
		{"seed: 1\n# caf\xe9", ":6", "is not UTF-8"},
		{"chain:\n  <<: 3", ":6", "must name mappings"},
		{"chain: &a\n  <<: *a", ":6", "aliases expanded"},
		{"use: [stacks/offline]", ":5", "has no seeds"},
		{"models: {writer: null}", ":1", "comes from the part stacks/local"},
	} {
		_, err := loadChecked(t, least+c.text)
		got := fmt.Sprint(err)
		placed := strings.Contains(got, "t.yaml"+c.where) && !strings.Contains(got, builtin)
		if !placed || !strings.Contains(got, c.cause) {
			t.Errorf("%q: got %s, want t.yaml%s with %s", c.text, got, c.where, c.cause)
		}
	}
}

func TestCommentsStayComments(t *testing.T) {
	const text = "chain:\n  accept: all #fast\n  steps: 3 #4\nseeds:\n  texts:\n    bad:\n      - C# is odd # 1 remark\n"
	s := check.Must(load(t, least+text))(t).Spec
	if s.Chain.Accept != "all" || s.Chain.Steps != 3 || s.Seeds.Texts["bad"][0][0] != "C# is odd" {
		t.Errorf("got %+v and %q, want the values without their comments", s.Chain, s.Seeds.Texts)
	}
}

func TestAnUnknownKeyIsRefusedWithoutAValue(t *testing.T) {
	for _, shape := range []string{
		"typo: %s", "chain:\n  typo: %s", "kernel:\n  typo: %s", "kernel:\n  price: {input: 1, output: 1, typo: %s}",
		"budget:\n  typo: %s", "thresholds:\n  - check: score > 0\n    typo: %s", "sweep:\n  typo: %s",
		"sweep:\n  grid:\n    chain:\n      typo: %s", "sweep:\n  cases:\n    a:\n      chain.typo: %s",
		"sweep:\n  include:\n    - kernel:\n        typo: %s", "seeds:\n  texts:\n    typo: %s",
		"seeds:\n  prompts:\n    - user: a\n      typo: %s", "solver:\n  class_weight:\n    typo: %s",
		"search:\n  kernel:\n    typo: %s",
	} {
		for _, value := range []string{"", "null"} {
			text := least + fmt.Sprintf(shape, value)
			_, err := loadChecked(t, text)
			where := fmt.Sprintf("t.yaml:%d: ", strings.Count(text, "\n")+1)
			if got := fmt.Sprint(err); !strings.Contains(got, where) || !strings.Contains(got, "typo: unknown") {
				t.Errorf("%q: got %s, want an unknown key at %s", text, got, where)
			}
		}
	}
	_, err := loadChecked(t, least, "kernel.typo=null")
	check.Fails(t, err, "--set kernel.typo=null: kernel.typo: unknown key")
}

func TestAKnownKeyMayBeEmptyOrNull(t *testing.T) {
	const text = "budget:\nsweep:\n  zip:\nmodels:\n  writer:\nchain: {count: 2, steps: , prior: null}\n" +
		"kernel:\n  revision:\n  limits: null\n"
	e := check.Must(loadChecked(t, least+text, "task.eval=null", "kernel.gamma=null", "seeds.texts.bad=null"))(t)
	s := specs(t, e)[0]
	usual := check.Must(load(t, least))(t).Spec
	if s.Chain.Steps != usual.Chain.Steps || s.Chain.Prior || len(s.Kernel.Options) != 0 {
		t.Errorf("got %+v and %v, want the stack's steps, no prior and no options", s.Chain, s.Kernel.Options)
	}
}

func TestAnOverrideIsUsedWholeOrRefused(t *testing.T) {
	partial := []string{`"A" b`, `'A' 'b'`, `"A": b`, `"A" # b`, `"A",`, `[1],[2]`, `{a} b`, "\"A\"\n---\nb"}
	for _, value := range partial {
		_, err := load(t, least, "task.description="+value)
		check.Fails(t, err, "the value begins like YAML, but is not valid")
	}
	for value, want := range map[string]string{
		`"A \"b\"" `: `A "b"`, `A "b" #1`: `A "b" #1`, "&a b": "&a b", "!a b": "!a b", "- a": "- a", "007": "007",
	} {
		if got := check.Must(load(t, least, "task.description="+value))(t).Spec.Task.Description; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	_, err := load(t, least, "search.c0=10,100")
	check.Fails(t, err, `--set search.c0=10,100: search.c0: must be a number, not "10,100"; a list needs brackets`)
	_, err = load(t, least, "task.description=null")
	check.Fails(t, err, "--set task.description=null: task.description: is missing, since null removes a key")
}

func TestMergeKeys(t *testing.T) {
	const text = `seeds:
  prompts:
    - &a {user: "A {label}", start: 1.10}
    - &b {user: "B {label}", system: b}
    - {start: 007, <<: *a}
    - {<<: [*b, *a]}
`
	want := []Prompt{{User: "A {label}", Start: "007"}, {User: "B {label}", System: "b", Start: "1.10"}}
	if got := check.Must(load(t, least+text))(t).Spec.Seeds.Prompts[2:]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_, err := load(t, least+"chain:\n  steps: many\n  <<: {steps: 1}")
	check.Fails(t, err, `t.yaml:6: chain.steps: must be a whole number, not "many"`)
	_, err = load(t, least+"chain:\n  <<:\n    - {steps: 1}\n    - {steps: x, count: y}")
	check.Fails(t, err, `t.yaml:8: chain.count: must be a whole number, not "y"`)
}

func TestAnEntryKeepsItsSpellingAndTrustWhenItMoves(t *testing.T) {
	d := check.Must(load(t, least, "task.labels=[1.10, 2.20, 3.30]", "task.labels.0=null", "task.labels.1.text=x"))(t)
	if got, want := d.Spec.Task.Names(), []string{"2.20", "3.30"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	const theirs = "kernel: {plugin: p, command: [a, 1]}"
	if reach := loadWith(t, theirs, "kernel.command.0=mine", "kernel.command.0=null").Reaches[0]; reach.Safe {
		t.Errorf("got %+v, want the file's word to need trust", reach)
	}
}

func TestSweptValuesStayAsTypedWhereTheKeyTakesText(t *testing.T) {
	for sweep, want := range map[string]string{
		"{grid: {chain.steps: [005, 010]}}":                           "chain.steps=5|chain.steps=10",
		"{grid: {kernel.gamma: [0.10]}}":                              "kernel.gamma=0.1",
		"{grid: {task.name: [007, 1e3]}, baseline: {task.name: 007}}": "task.name=007|task.name=1e3",
		"{grid: {kernel.revision: [007, 010]}}":                       "kernel.revision=007|kernel.revision=010",
		"{grid: {kernel.revision: [1.1, 1.10]}}":                      "kernel.revision=1.1|kernel.revision=1.10",
		"{grid: {name: [1.1, 1.10, 1.100]}, exclude: {name: 1.10}}":   "name=1.1|name=1.100",
		"{cases: {plain, long: {chain.steps: 99}}}":                   "plain|long",
	} {
		e := check.Must(loadChecked(t, least+"sweep: "+sweep))(t)
		var names []string
		for _, v := range e.Variants {
			names = append(names, v.Params.Name(e.Keys))
		}
		if got := strings.Join(names, "|"); got != want || !e.has(e.Baseline) {
			t.Errorf("%s: got %s with the baseline %v, want %s", sweep, got, e.Baseline, want)
		}
	}
	const gated = "sweep: {grid: {task.name: [1.1, 1.10]}}\nthresholds: [{check: score > 0, where: {task.name: 1.10}}]"
	e := check.Must(loadChecked(t, least+gated))(t)
	gate := e.Thresholds[0]
	if gate.Concerns("", e.Variants[0].Params) || !gate.Concerns("", e.Variants[1].Params) || len(e.Dropped) > 0 {
		t.Errorf("got %+v and %q, want a threshold for the second variant alone", gate, e.Dropped)
	}
}

func TestAByteOrderMarkNamesTheEncoding(t *testing.T) {
	text := "\ufeff" + strings.Replace(least, "Reviews.", "Отзывы", 1)
	wide := check.Must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))))(t)
	for _, data := range []string{text, string(wide)} {
		if got := check.Must(load(t, data))(t).Spec.Task.Description; got != "Отзывы" {
			t.Errorf("got %q, want Отзывы", got)
		}
	}
}

func TestAWrittenSpecReadsBackToTheSameValues(t *testing.T) {
	for _, text := range []string{"010", "09", "0o17", "1_000", "1e3", "null", "<<", "a, b", "a #1", "!a", "\u00a0a"} {
		s := check.Must(load(t, least))(t).Spec
		s.Task.Labels[0].Name = text
		s.Seeds.Texts = map[string][]Given{text: {{text}}}
		s.Kernel.Options = map[string]any{"untyped": text}
		written := check.Must(s.YAML())(t)
		if again := check.Must(load(t, string(written)))(t).Spec; !reflect.DeepEqual(again, s) {
			t.Errorf("%q: got %+v from\n%s", text, again, written)
		}
	}
}
