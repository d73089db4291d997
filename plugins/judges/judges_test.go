package judges

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/check"
)

// parrot replies with the text that it is asked about, and finds likely any word that this text has.
type parrot struct{}

func quotedText(p plugin.Prompt) string {
	_, text, _ := strings.Cut(p.User, `Text: "`)
	text, _, _ = strings.Cut(text, `"`)
	return text
}

func (parrot) Generate(_ context.Context, batch []plugin.Generation) ([]plugin.Completion, error) {
	var replies []plugin.Completion
	for _, g := range batch {
		replies = append(replies, plugin.Completion{Text: quotedText(g.Prompt), Finish: plugin.FinishStop})
	}
	return replies, nil
}

func (parrot) Score(_ context.Context, batch []plugin.Continuation) ([]plugin.Score, error) {
	var scores []plugin.Score
	for _, c := range batch {
		logProb := -3.0
		if strings.Contains(" "+quotedText(c.Prompt), c.Text) {
			logProb = -1
		}
		scores = append(scores, plugin.Score{LogProbs: []float64{logProb}})
	}
	return scores, nil
}

func newHarness(t *testing.T) *plugintest.Harness {
	open := func(context.Context, plugin.Env, struct{}) (any, error) { return parrot{}, nil }
	return plugintest.New(t, append(Components(), plugin.NewModel("writer", "", struct{}{}, open))...)
}

func withLabels(labels ...string) plugin.Env {
	return plugin.Env{Task: plugin.Task{Description: "Notes.", Labels: labels}}
}

func ask(t *testing.T, judge plugin.RemoteJudge, text string, labels ...int) plugin.Answer {
	t.Helper()
	question := plugin.Question{Item: plugin.Item{Text: text}, Labels: labels}
	return check.Must(judge.Judge(t.Context(), []plugin.Question{question}))(t)[0]
}

// certainOf returns the position of the label that an answer is certain of, or −1.
func certainOf(answer plugin.Answer) int { return slices.Index(answer.LogProbs, 0) }

func answersFile(t *testing.T, rows string, noise float64) string {
	file := check.File(t, t.TempDir(), "answers.csv", "text,label\n"+rows)
	return fmt.Sprintf(`{"file": %q, "noise": %v}`, file, noise)
}

func TestEveryJudgeKeepsThePromisesOfItsKind(t *testing.T) {
	harness := newHarness(t)
	harness.Check(plugin.KindJudge, "likelihood", "{}", plugin.Env{})
	harness.Check(plugin.KindJudge, "chat", "{}", plugin.Env{})
	harness.Check(plugin.KindJudge, "answers", answersFile(t, "A note,yes\n", 0), plugin.Env{})
}

func TestLikelihoodGivesTheSoftmaxOfTheNamesScoresInTheOrderAsked(t *testing.T) {
	judge := newHarness(t).Judge("likelihood", "{}", withLabels("red", "green", "dark_blue"))
	answer := ask(t, judge, "a dark blue sky", 2, 0)
	check.Near(t, "the probability of dark_blue", math.Exp(answer.LogProbs[0]), 1/(1+math.Exp(-2)), 1e-6)
}

func TestLikelihoodAsksTheUsersOwnQuestionAndNoOther(t *testing.T) {
	harness := newHarness(t)
	// The model finds likely whatever follows `Text: "`. Here that is the second text.
	const options = `{"user": "{text} Text: \"{text2}\" {labels}", "start": "It is"}`
	pairs := withLabels("red", "green")
	pairs.Task.Pair = true
	question := plugin.Question{Item: plugin.Item{Text: "red", Text2: "green"}, Labels: []int{0, 1}}
	judge := harness.Judge("likelihood", options, pairs)
	answers := check.Must(judge.Judge(t.Context(), []plugin.Question{question}))(t)
	check.Near(t, "the probability of green", math.Exp(answers[0].LogProbs[1]), 1/(1+math.Exp(-2)), 1e-6)

	judge = harness.Judge("likelihood", `{"user": "{text} Text: \"{labels}\"", "start": ":"}`, withLabels("a", "b"))
	answer := ask(t, judge, "a note", 1)
	check.Equal(t, "the tokens of one name, with no text scored as an example", answer.Tokens, 1)

	err := harness.Try(plugin.KindJudge, "likelihood", `{"user": "{text}"}`, pairs)
	check.Fails(t, err, "must hold {text2} in a task of pairs")
	err = harness.Try(plugin.KindJudge, "likelihood", `{"start": "It is"}`, pairs)
	check.Fails(t, err, "must hold {text}")
}

func TestAModelReadsOnlyTheStartOfALongText(t *testing.T) {
	judge := newHarness(t).Judge("chat", `{"max_chars": 7}`, withLabels("red", "green"))
	check.Equal(t, "the label", certainOf(ask(t, judge, "ééé red green", 0, 1)), 0)
}

func TestChatTakesAReplyOnlyIfItNamesOneLabel(t *testing.T) {
	labels := []string{"spam", "not spam", "C", "C#", "C++", "lost_card"}
	judge := newHarness(t).Judge("chat", "{}", withLabels(labels...))
	for reply, want := range map[string]string{
		"Spam.":                  "spam",
		"**not spam**":           "not spam",
		"The label is `C#`":      "C#",
		"c++":                    "C++",
		"C":                      "C",
		"lost_card":              "lost_card",
		"Lost card":              "lost_card",
		"It is not C":            "",
		"Either spam or C":       "",
		"A spammer sent it":      "",
		"I cannot help you here": "",
	} {
		got := ""
		if answer := ask(t, judge, reply, 0, 1, 2, 3, 4, 5); !answer.Declined() {
			got = labels[certainOf(answer)]
		}
		check.Equal(t, "the label for the reply "+reply, got, want)
	}
}

func TestAnswersDeclinesATextThatItsFileLacks(t *testing.T) {
	judge := newHarness(t).Judge("answers", answersFile(t, "A note,yes\n", 0), withLabels("no", "yes"))
	check.Equal(t, "the label of a known text", certainOf(ask(t, judge, "A note", 0, 1)), 1)
	check.Equal(t, "whether it declines another", ask(t, judge, "Another", 0, 1).Declined(), true)
}

func TestNoiseMakesThatShareOfTheAnswersWrong(t *testing.T) {
	const texts = 600
	var rows strings.Builder
	for i := range texts {
		fmt.Fprintf(&rows, "note %d,a\n", i)
	}
	judge := newHarness(t).Judge("answers", answersFile(t, rows.String(), 0.3), withLabels("a", "b", "c"))
	shares := make([]float64, 3)
	for i := range texts {
		shares[certainOf(ask(t, judge, fmt.Sprint("note ", i), 0, 1, 2))] += 1.0 / texts
	}
	for label, want := range []float64{0.7, 0.15, 0.15} {
		check.Near(t, fmt.Sprint("the share of label ", label), shares[label], want, 0.05)
	}
}

func TestAnswersNamesALabelThatTheTaskLacks(t *testing.T) {
	err := newHarness(t).Try(plugin.KindJudge, "answers", answersFile(t, "A note,maybe\n", 0), withLabels("no", "yes"))
	check.Fails(t, err, "maybe")
}
