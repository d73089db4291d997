package e2e

// These tests measure corrections, confidence and explanations on the suite's test files, with the default models.
// They log the tables in docs/results.md, and fail if a figure is worse than that page promises. make verify runs them.

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

var suiteDir = flag.String("suite", "", "measure the suite, and keep its runs in this folder")

// runForSuite runs a spec with the user's own cache and data, and returns its runs. Finished ones are not done again.
func runForSuite(t *testing.T, name, spec string, sets ...string) []finishedRun {
	t.Helper()
	if *suiteDir == "" || os.Getenv("LANGKERN_DATA") == "" {
		t.Skip("it takes about 40 minutes with an empty cache; set LANGKERN_DATA, and run make verify")
	}
	out := filepath.Join(*suiteDir, name)
	cmd := exec.CommandContext(t.Context(), executable, withSets([]string{"run", spec, "--out", out}, sets...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return runsIn(t, out)
}

// suiteRuns returns a run for each task, with one of the cases of suite/checks.
func suiteRuns(t *testing.T, name string) []finishedRun {
	t.Helper()
	isOther := func(run finishedRun) bool { return run.Params["case"] != name }
	return slices.DeleteFunc(runForSuite(t, "checks", "suite/checks"), isOther)
}

// labelledRows are texts with their true labels.
type labelledRows struct {
	inputs []classify.Input
	labels []string
}

func (r *labelledRows) add(input classify.Input, label string) {
	r.inputs = append(r.inputs, input)
	r.labels = append(r.labels, label)
}

func suiteRows(t *testing.T, task, split string) (rows labelledRows) {
	content := readFile(t, check.Data(t, filepath.Join("suite", task, split+".csv")))
	for _, record := range check.Must(csv.NewReader(strings.NewReader(content)).ReadAll())(t)[1:] {
		rows.add(classify.Input{Text: record[0]}, record[1])
	}
	return rows
}

func evaluationRows(t *testing.T, run finishedRun) (rows labelledRows) {
	for _, row := range run.predictions(t) {
		rows.add(classify.Input{Text: row.Text, Text2: *cmp.Or(row.Text2, new(""))}, row.Gold)
	}
	return rows
}

// openWithOwnModels finds the embedders where the user's own commands do.
func openWithOwnModels(t *testing.T, run finishedRun) *classify.Classifier {
	return check.Must(classify.Open(t.Context(), run.dir, classify.Options{Executable: executable}))(t)
}

func poolOf(t *testing.T, run finishedRun, inputs []classify.Input) *classify.Pool {
	classifier := openWithOwnModels(t, run)
	defer classifier.Close()
	return check.Must(classifier.NewPool(t.Context(), inputs))(t)
}

// figures is a table with a column for each task.
type figures map[string][]float64

func (f figures) add(name string, value float64) { f[name] = append(f[name], value) }

func (f figures) mean(name string) float64 { return stat.Mean(f[name], nil) }

func (f figures) log(t *testing.T, format string) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		line := "| " + name
		for _, value := range append(slices.Clone(f[name]), f.mean(name)) {
			line += fmt.Sprintf(" | "+format, value)
		}
		t.Log(line + " |")
	}
}

// scoresOf returns the accuracy and the macro-F1, in points, of a pool's guesses for some of its rows.
func scoresOf(pool *classify.Pool, rows labelledRows, indices []int) (accuracy, macroF1 float64) {
	labels := slices.Sorted(slices.Values(pool.Guess(0).Labels))
	task := stats.Task{Type: contract.Classification, Classes: len(labels)}
	var predicted []float64
	for _, i := range indices {
		task.Gold = append(task.Gold, float64(slices.Index(labels, rows.labels[i])))
		predicted = append(predicted, float64(slices.Index(labels, pool.Guess(i).Labels[0])))
	}
	metrics := task.Metrics(predicted)
	return 100 * metrics["accuracy"], 100 * metrics["macro_f1"]
}

func TestSuiteCorrectionsStickAndDoNoHarm(t *testing.T) {
	runs := map[string][]finishedRun{"pairs": runForSuite(t, "pairs", "glue/mrpc", "repeats=1")}
	for _, name := range []string{"names", "no anchors", "rows"} {
		runs[name] = suiteRuns(t, name)
	}
	table := figures{}
	for name := range runs {
		for _, run := range runs[name] {
			changes := correctMistakes(t, run)
			table.add(name+", mean change", stat.Mean(changes, nil))
			table.add(name+", worst change", slices.Min(changes))
			wantAtLeast(t, name+", "+run.Task+": the worst change", slices.Min(changes), -3)
		}
		wantAtLeast(t, name+": the mean change", table.mean(name+", mean change"), 0)
	}
	table.log(t, "%+.1f")
}

// correctMistakes corrects 20 mistakes, in each of five draws, and returns the changes in macro-F1 on the other rows.
func correctMistakes(t *testing.T, run finishedRun) (changes []float64) {
	rows := evaluationRows(t, run)
	pool := poolOf(t, run, rows.inputs)
	for draw := range 5 {
		check.Must(pool.Learn(nil))(t)
		var answers []classify.Answer
		var corrected, others []int
		for _, i := range random.New(1, "mistakes", draw).Perm(len(rows.inputs)) {
			if len(answers) < 20 && pool.Guess(i).Labels[0] != rows.labels[i] {
				answers = append(answers, classify.Answer{Index: i, Label: rows.labels[i]})
				corrected = append(corrected, i)
			} else {
				others = append(others, i)
			}
		}

		_, before := scoresOf(pool, rows, others)
		check.Must(pool.Learn(answers))(t)
		_, after := scoresOf(pool, rows, others)
		changes = append(changes, after-before)
		held, _ := scoresOf(pool, rows, corrected)
		check.Equal(t, run.Task+": the percentage of corrections that hold", held, 100)
	}
	return changes
}

func TestSuiteConfidenceIsCalibrated(t *testing.T) {
	table := figures{}
	for _, name := range []string{"names", "rows", "answers"} {
		for _, run := range suiteRuns(t, name) {
			rows := evaluationRows(t, run)
			tested := rows.labels
			var draws [][]classify.Answer
			if name != "answers" {
				draws = drawLabels(suiteRows(t, run.Task, "pool"), &rows)
			}
			pool := poolOf(t, run, rows.inputs)
			addCalibration(table, name, pool, tested)

			ofDraws := figures{}
			for _, answers := range draws {
				check.Must(pool.Learn(answers))(t)
				addCalibration(ofDraws, name+" and 100 labels", pool, tested)
			}
			for figure := range ofDraws {
				table.add(figure, ofDraws.mean(figure))
			}
		}
	}
	table.log(t, "%.3f")
	for name, limit := range map[string]float64{
		"names": 0.12, "rows": 0.12, "answers": 0.06, "names and 100 labels": 0.06, "rows and 100 labels": 0.06,
	} {
		wantBelow(t, name+": the calibration error", table.mean(name+", ECE"), limit)
		wantAtMost(t, name+": the confident half's relative error rate", table.mean(name+", useful half"), 0.5)
	}
}

// drawLabels adds four draws of 100 rows from a sample to some others, and returns each draw's true answers.
func drawLabels(sample labelledRows, rows *labelledRows) (draws [][]classify.Answer) {
	for drawn := range slices.Chunk(random.New(1, "labels").Perm(len(sample.inputs))[:400], 100) {
		var answers []classify.Answer
		for _, i := range drawn {
			answers = append(answers, classify.Answer{Index: len(rows.inputs), Label: sample.labels[i]})
			rows.add(sample.inputs[i], sample.labels[i])
		}
		draws = append(draws, answers)
	}
	return draws
}

// addCalibration measures a pool's first rows.
func addCalibration(table figures, name string, pool *classify.Pool, labels []string) {
	order := random.New(1, "ties").Perm(len(labels))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(pool.Guess(b).Confidence, pool.Guess(a).Confidence)
	})
	var confidences []float64
	var right []bool
	var wrong, wrongInFirstHalf float64
	for rank, i := range order {
		guess := pool.Guess(i)
		confidences = append(confidences, guess.Confidence)
		right = append(right, guess.Labels[0] == labels[i])
		if !right[rank] {
			wrong++
		}
		if rank < len(order)/2 {
			wrongInFirstHalf = wrong
		}
	}
	_, ece := stats.Reliability(confidences, right)
	table.add(name+", ECE", ece)
	table.add(name+", confidence", stat.Mean(confidences, nil))
	table.add(name+", half", 2*wrongInFirstHalf/wrong)
	accuracy := 1 - wrong/float64(len(order))
	table.add(name+", accuracy", accuracy)
	// A model that is no better than a constant answer has nothing by which to sort its rows.
	if accuracy > commonestShare(labels) {
		table.add(name+", useful half", 2*wrongInFirstHalf/wrong)
	}
}

func commonestShare(labels []string) float64 {
	counts := map[string]float64{}
	for _, label := range labels {
		counts[label]++
	}
	return slices.Max(slices.Collect(maps.Values(counts))) / float64(len(labels))
}

func TestSuiteConfidenceIsLowForClassesThatWereLeftOut(t *testing.T) {
	runForSuite(t, "checks", "suite/checks")
	sample, test := suiteRows(t, "banking77", "pool"), suiteRows(t, "banking77", "test")
	all := slices.Compact(slices.Sorted(slices.Values(sample.labels)))
	table := figures{}
	for draw := range 3 {
		var known []string
		for _, i := range random.New(1, "classes", draw).Perm(len(all))[10:] {
			known = append(known, all[i])
		}
		slices.Sort(known)
		for _, run := range runKnowing(t, fmt.Sprint("left-out-", draw), known, sample) {
			pool := poolOf(t, run, test.inputs)
			task := stats.Task{Type: contract.OneClass, Metric: "auc", Gold: make([]float64, len(test.labels))}
			var confidences []float64
			for i, label := range test.labels {
				confidences = append(confidences, pool.Guess(i).Confidence)
				if slices.Contains(known, label) {
					task.Gold[i] = 1
				}
			}
			table.add(fmt.Sprint(run.Params["case"]), task.Score(confidences))
		}
	}
	table.log(t, "%.3f")
	for _, name := range []string{"rows", "100 answers", "all answers"} {
		wantAtLeast(t, name+": the AUC", table.mean(name), 0.8)
	}
}

// runKnowing runs Banking77 with only some of its labels, and only the rows that have those.
func runKnowing(t *testing.T, name string, labels []string, sample labelledRows) []finishedRun {
	var rows strings.Builder
	for i, label := range sample.labels {
		if slices.Contains(labels, label) {
			check.OK(t, json.NewEncoder(&rows).Encode(object{"text": sample.inputs[i].Text, "label": label}))
		}
	}
	file := check.File(t, *suiteDir, name+".jsonl", rows.String())
	const description = "Classify each message to a bank's customer support by what the customer needs."
	answers := func(budget int) object {
		return object{"judge": object{"plugin": "answers", "file": file, "budget": budget}}
	}
	spec := object{
		"name": name,
		"task": object{"description": description, "labels": labels, "unlabelled": object{"file": file}},
		"sweep": object{"cases": object{
			"names":       object{"task.unlabelled": nil, "chain.steps": 0},
			"rows":        object{"judge": object{"plugin": "likelihood"}},
			"100 answers": answers(100),
			"all answers": answers(2000),
		}},
	}
	return runForSuite(t, name, check.File(t, *suiteDir, name+".yaml", string(check.Must(json.Marshal(spec))(t))))
}

func TestSuiteWordsMatterMoreThanRandomOnes(t *testing.T) {
	table := figures{}
	for _, run := range suiteRuns(t, "rows") {
		table.add("rows", shareWithStrongWords(t, run))
	}
	table.log(t, "%.2f")
	wantAtLeast(t, "the share of rows", table.mean("rows"), 0.8)
}

// shareWithStrongWords takes the first 50 rows that have six words or more. It counts those whose decision value moves
// more without the three words that are named than without three random ones.
func shareWithStrongWords(t *testing.T, run finishedRun) float64 {
	const rows, deleted = 50, 3
	classifier := openWithOwnModels(t, run)
	defer classifier.Close()
	predict := func(input classify.Input) classify.Prediction {
		return check.Must(classifier.Predict(t.Context(), []classify.Input{input}))(t)[0]
	}
	isShort := func(input classify.Input) bool { return len(wordsOf(input.Text)) < 2*deleted }

	wins := 0.0
	for i, input := range slices.DeleteFunc(evaluationRows(t, run).inputs, isShort)[:rows] {
		whole := predict(classify.Input{Text: input.Text, Explain: 1, Words: deleted})
		if whole.Unreadable {
			continue
		}
		change := func(words []string) float64 {
			without := predict(classify.Input{Text: deleteWords(input.Text, words)})
			return math.Abs(logOdds(whole, whole.Explanation) - logOdds(without, whole.Explanation))
		}
		var named []string
		for _, word := range whole.Explanation.Words {
			named = append(named, strings.ToLower(word.Word))
		}
		words := wordsOf(input.Text)
		random.New(1, "words", i).Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		if change(named) > change(words[:deleted]) {
			wins++
		}
	}
	return wins / rows
}

// logOdds compares the two labels of an explanation.
func logOdds(p classify.Prediction, e *classify.Explanation) float64 {
	return math.Log(p.Probabilities[e.Toward] / p.Probabilities[e.Against])
}

var word = regexp.MustCompile(`[\pL\pN]+(?:['’]\pL+)?`)

func wordsOf(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(strings.ToLower(text), -1))))
}

func deleteWords(text string, words []string) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		if slices.Contains(words, strings.ToLower(found)) {
			return ""
		}
		return found
	})
}
