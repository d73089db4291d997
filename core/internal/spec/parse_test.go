package spec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/langkern/langkern/internal/check"
)

func TestScalarsFollowTheCoreSchemaOfYAML12(t *testing.T) {
	for text, want := range map[string]any{
		"010": 10, "-008": -8, "+7": 7, "0o17": 15, "0x1F": 31, "1e3": 1000.0, ".5": 0.5, "010.50": 10.5, "TRUE": true,
		"1_000": "1_000", "0b1": "0b1", "1:30": "1:30", "2024-01-02": "2024-01-02", "-0x1F": "-0x1F", "0O17": "0O17",
		"yes": "yes", ".inf": ".inf", "1e999": "1e999", "~": nil, `"010"`: "010",
	} {
		file := check.Must(parseFile("t.yaml", ".", []byte("key: "+text)))(t)
		check.DeepEqual(t, text+" in a file", file.tree["key"], want)
		set := check.Must(parseSet("", "key="+text))(t)
		check.DeepEqual(t, text+" in --set", set.value, want)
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
		_, err := loadChecked(t, minimalSpec+c.text)
		check.Fails(t, err, "t.yaml"+c.where, c.cause)
		if strings.Contains(fmt.Sprint(err), builtinPrefix) {
			t.Errorf("%q: got %v, want no place in a built-in file", c.text, err)
		}
	}
}

func TestCommentsStayComments(t *testing.T) {
	const text = "chain:\n  accept: all #fast\n  steps: 3 #4\n" +
		"seeds:\n  texts:\n    bad:\n      - C# is odd # 1 remark\n"
	s := check.Must(load(t, minimalSpec+text))(t).Spec
	check.DeepEqual(t, "chain.accept", s.Chain.Accept, "all")
	check.DeepEqual(t, "chain.steps", s.Chain.Steps, 3)
	check.DeepEqual(t, "the seed", s.Seeds.Texts["bad"][0][0], "C# is odd")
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
			text := minimalSpec + fmt.Sprintf(shape, value)
			_, err := loadChecked(t, text)
			where := fmt.Sprintf("t.yaml:%d: ", strings.Count(text, "\n")+1)
			check.Fails(t, err, where, "typo: unknown")
		}
	}
	_, err := loadChecked(t, minimalSpec, "kernel.typo=null")
	check.Fails(t, err, "--set kernel.typo=null: kernel.typo: unknown key")
}

func TestAKnownKeyMayBeEmptyOrNull(t *testing.T) {
	const text = "budget:\nsweep:\n  zip:\nmodels:\n  writer:\nchain: {count: 2, steps: , prior: null}\n" +
		"kernel:\n  revision:\n  limits: null\n"
	sets := []string{"task.eval=null", "kernel.gamma=null", "seeds.texts.bad=null"}
	e := check.Must(loadChecked(t, minimalSpec+text, sets...))(t)
	s := variantSpecs(t, e)[0]
	usual := check.Must(load(t, minimalSpec))(t).Spec
	check.DeepEqual(t, "chain.steps, left empty", s.Chain.Steps, usual.Chain.Steps)
	check.DeepEqual(t, "chain.prior, set to null", s.Chain.Prior, false)
	check.DeepEqual(t, "the number of kernel options", len(s.Kernel.Options), 0)
}

func TestAnOverrideIsUsedWholeOrRefused(t *testing.T) {
	partial := []string{`"A" b`, `'A' 'b'`, `"A": b`, `"A" # b`, `"A",`, `[1],[2]`, `{a} b`, "\"A\"\n---\nb"}
	for _, value := range partial {
		_, err := load(t, minimalSpec, "task.description="+value)
		check.Fails(t, err, "the value begins like YAML, but is not valid")
	}
	for value, want := range map[string]string{
		`"A \"b\"" `: `A "b"`, `A "b" #1`: `A "b" #1`, "&a b": "&a b", "!a b": "!a b", "- a": "- a", "007": "007",
	} {
		d := check.Must(load(t, minimalSpec, "task.description="+value))(t)
		check.DeepEqual(t, value, d.Spec.Task.Description, want)
	}
	_, err := load(t, minimalSpec, "search.c0=10,100")
	check.Fails(t, err, `--set search.c0=10,100: search.c0: must be a number, not "10,100"; a list needs brackets`)
	_, err = load(t, minimalSpec, "task.description=null")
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
	if got := check.Must(load(t, minimalSpec+text))(t).Spec.Seeds.Prompts[2:]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_, err := load(t, minimalSpec+"chain:\n  steps: many\n  <<: {steps: 1}")
	check.Fails(t, err, `t.yaml:6: chain.steps: must be a whole number, not "many"`)
	_, err = load(t, minimalSpec+"chain:\n  <<:\n    - {steps: 1}\n    - {steps: x, count: y}")
	check.Fails(t, err, `t.yaml:8: chain.count: must be a whole number, not "y"`)
}

func TestAnAliasBombIsRefused(t *testing.T) {
	text := minimalSpec + "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	_, err := load(t, text)
	check.Fails(t, err, "aliases expanded")
}

func TestAByteOrderMarkNamesTheEncoding(t *testing.T) {
	text := "\ufeff" + strings.Replace(minimalSpec, "Reviews.", "Отзывы", 1)
	wide := check.Must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text))))(t)
	for _, data := range []string{text, string(wide)} {
		if got := check.Must(load(t, data))(t).Spec.Task.Description; got != "Отзывы" {
			t.Errorf("got %q, want Отзывы", got)
		}
	}
}
