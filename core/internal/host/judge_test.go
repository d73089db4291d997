package host_test

import (
	"context"
	"reflect"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	sdk "github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// answerTokens is what each answer of the fake judge costs, unless it declines.
const answerTokens = 7

// fakeJudge takes a text's length, less one, for its label.
type fakeJudge struct{ fake }

func openFakeJudge(_ context.Context, env sdk.Env, options fakeOptions) (sdk.Judge, error) {
	return fakeJudge{fake{options, env}}, nil
}

func (j fakeJudge) Traits() sdk.JudgeTraits {
	return sdk.JudgeTraits{MaxLabels: 2, Batch: j.Batch, Service: j.Service}
}

func (j fakeJudge) Judge(_ context.Context, questions []sdk.Question) ([]sdk.Answer, error) {
	var texts []string
	var answers []sdk.Answer
	for _, question := range questions {
		answer := question.Certain(len(question.Text) - 1)
		if !answer.Declined() {
			answer.Tokens = answerTokens
		}
		texts = append(texts, question.Text)
		answers = append(answers, answer)
	}
	return answers, j.act(texts...)
}

// delegatingJudge has the spec's model "writer" reply to a text, and then declines. It takes one question at a time.
type delegatingJudge struct{ writer sdk.RemoteModel }

func openDelegatingJudge(ctx context.Context, env sdk.Env, _ fakeOptions) (sdk.Judge, error) {
	writer, err := env.Core.Model(ctx, "writer")
	return delegatingJudge{writer}, err
}

func (delegatingJudge) Traits() sdk.JudgeTraits { return sdk.JudgeTraits{Delegates: true, Batch: 1} }

func (j delegatingJudge) Judge(ctx context.Context, questions []sdk.Question) ([]sdk.Answer, error) {
	replies, err := j.writer.Generate(ctx, generations(questions[0].Text))
	if err != nil {
		return nil, err
	}
	return []sdk.Answer{{Tokens: replies[0].PromptTokens + replies[0].OutputTokens}}, nil
}

var judgedTask = contract.Task{Description: "Notes.", Labels: []string{"one", "two", "three"}}

func (f *fixture) judge(s *host.Session, name string, given options) host.Judge {
	f.t.Helper()
	return check.Must(s.OpenAndLoad(f.t.Context(), contract.KindJudge, f.choice(name, given)))(f.t).AsJudge()
}

// questions asks whether each text has the second label or the first.
func questions(texts ...string) []contract.Question {
	all := make([]contract.Question, len(texts))
	for i, text := range texts {
		all[i] = contract.Question{Item: contract.Item{Text: text}, Labels: []int{1, 0}}
	}
	return all
}

func TestAJudgesAnswersAreCachedWithTheirCostAcrossSeeds(t *testing.T) {
	f := newFixture(t)
	asked := questions("a", "declined")
	first := f.host.Session(host.SessionConfig{Task: judgedTask})
	want := check.Must(f.judge(first, "fake", options{"revision": "r1"}).Judge(t.Context(), asked))(t)
	if want[0].LogProbs[1] != 0 || want[0].Tokens != answerTokens || !want[1].Declined() {
		t.Errorf("got %v, want the first label for %d tokens, and then no answer", want, answerTokens)
	}
	expectUsage(t, first, component.Usage{Calls: 2, Tokens: answerTokens})

	f.startHost(true)
	task := judgedTask
	task.Seed = 5
	second := f.host.Session(host.SessionConfig{Task: task})
	got := check.Must(f.judge(second, "fake", options{"revision": "r1"}).Judge(t.Context(), asked))(t)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the cache gave %v, want %v", got, want)
	}
	expectUsage(t, second, component.Usage{CachedCalls: 2, Tokens: answerTokens})
	f.expectCalls("a+declined")
}

func TestALabelsDescriptionIsInAJudgesKeysAndNotInAnEmbedders(t *testing.T) {
	f := newFixture(t)
	task := judgedTask
	for _, descriptions := range [][]string{nil, {"", "a pair", ""}} {
		task.LabelDescriptions = descriptions
		session := f.host.Session(host.SessionConfig{Task: task})
		cached := options{"revision": "r1"}
		check.Must(f.judge(session, "fake", cached).Judge(t.Context(), questions("judged")))(t)
		embedder := check.Must(session.OpenEmbedder(t.Context(), f.choice("fake", cached)))(t)
		check.Must(embedder.Embed(t.Context(), []contract.Item{{Text: "embedded"}}))(t)
	}
	f.expectCalls("judged", "embedded", "judged")
}

func TestAJudgeIsRetriedAndHeldToTheBudget(t *testing.T) {
	f := newFixture(t)
	session := f.host.Session(host.SessionConfig{Task: judgedTask, Meter: &callBudget{calls: 2}})
	judge := f.judge(session, "fake", options{"revision": "r1", "batch": 1, "limits": options{"backoff": "1ms"}})
	_, err := judge.Judge(t.Context(), questions("busy once", "a", "b"))
	expectErrorIs(t, err, errOverBudget)
	f.expectCalls("busy once", "busy once", "a")
}

func TestAJudgeThatDelegatesIsCountedOnlyByItsModelsCalls(t *testing.T) {
	f := newFixture(t)
	config := f.withWriter(options{"revision": "r1"})
	config.Task = judgedTask
	session := f.host.Session(config)
	answers := check.Must(f.judge(session, "delegating", nil).Judge(t.Context(), questions("a", "b", "a")))(t)
	for i, answer := range answers {
		if answer.Tokens != replyTokens {
			t.Errorf("answer %d cost %d tokens, want %d", i, answer.Tokens, replyTokens)
		}
	}
	expectUsage(t, session, component.Usage{Calls: 2, CachedCalls: 1, Tokens: 3 * replyTokens})
}

func TestADryRunCountsAJudgesCallsWithoutMakingThem(t *testing.T) {
	f := newFixture(t)
	config := f.withWriter(options{"service": true, "price": dollarPrice})
	config.Task = judgedTask

	// A chat template takes 40 tokens, and a text one for every three bytes. A service reads the task too.
	const delegated, reply, own = 40 + 2, 8, 40 + 2 + 2 + 1 + 1
	for name, want := range map[string]component.Usage{
		"delegating": {Calls: 1, Tokens: delegated + reply, Dollars: delegated + 2*reply},
		"fake":       {Calls: 1, Tokens: own, Dollars: own},
	} {
		session := f.host.DryRunSession(config)
		judge := f.judge(session, name, options{"service": true, "price": dollarPrice})
		check.Must(judge.Judge(t.Context(), questions("sixsix")))(t)
		expectUsage(t, session, want)
	}
	f.expectCalls()
	if loads := len(f.lines("loads")); loads != 0 {
		t.Errorf("there were %d loads, want none", loads)
	}
}

func TestAQuestionWithBadLabelsNeverReachesAJudge(t *testing.T) {
	f := newFixture(t)
	judge := f.judge(f.host.Session(host.SessionConfig{Task: judgedTask}), "fake", nil)
	for want, labels := range map[string][]int{
		"no labels":       nil,
		"takes at most 2": {0, 1, 2},
		"about label 3":   {0, 3},
		"about label -1":  {-1},
		"label 1 twice":   {1, 1},
	} {
		_, err := judge.Judge(t.Context(), []contract.Question{{Item: contract.Item{Text: "a"}, Labels: labels}})
		check.Fails(t, err, want)
	}
	f.expectCalls()
}
