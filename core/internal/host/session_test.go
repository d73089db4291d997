package host_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// withWriter returns a config whose one model is the fake one, under the name that the fake proposer asks for.
func (f *fixture) withWriter(given options) host.SessionConfig {
	return host.SessionConfig{Models: map[string]component.Choice{"writer": f.choice("fake", given)}}
}

// propose returns the fake proposer's candidate for a parent.
func (f *fixture) propose(s *host.Session, parent string) string {
	f.t.Helper()
	proposer := check.Must(s.OpenAndLoad(f.t.Context(), contract.KindProposer, f.choice("fake", nil)))(f.t).AsProposer()
	moves := []contract.Move{{Parent: contract.Item{Text: parent}}}
	return check.Must(proposer.Propose(f.t.Context(), moves))(f.t)[0].Text
}

func TestAPluginsCallsToAModelAreCachedAndCounted(t *testing.T) {
	f := newFixture(t)
	session := f.host.Session(f.withWriter(cached))
	for range 2 {
		if got, want := f.propose(session, "a"), "re: a"; got != want {
			t.Errorf("got the candidate %q, want %q", got, want)
		}
	}
	f.expectCalls("a")
	expectUsage(t, session, component.Usage{Calls: 1, CachedCalls: 1, Tokens: 2 * replyTokens})
}

func TestAModelIsOpenedOnceByName(t *testing.T) {
	f := newFixture(t)
	session := f.host.Session(f.withWriter(nil))
	first := check.Must(session.Model(t.Context(), "writer"))(t)
	second := check.Must(session.Model(t.Context(), "writer"))(t)
	if first != second {
		t.Error("the model was opened twice")
	}

	_, err := session.Model(t.Context(), "judge")
	check.Fails(t, err, `models has no entry "judge"; the choices are: writer`)
}

func TestALimitThatIsNoTimeIsRefused(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"timeout", "backoff"} {
		choice := f.choice("fake", options{"limits": options{key: "soon"}})
		_, err := f.session().Open(t.Context(), contract.KindModel, choice)
		check.Fails(t, err, "limits."+key+`: "soon" is not a time`)
	}
}

func TestAnOptionErrorFromACallNamesTheComponent(t *testing.T) {
	f := newFixture(t)
	_, err := f.ask(f.model(f.session(), nil), "bad option")
	check.Fails(t, err, "model fake: batch: is too large")
	if _, isOptionErr := errors.AsType[*contract.OptionError](err); isOptionErr {
		t.Error("got an OptionError, want a plain error")
	}
}

func TestAKeyReachesItsComponentAndIsMaskedInErrors(t *testing.T) {
	f := newFixture(t)
	f.env["MY_KEY"] = "not-a-real-key"
	model := f.model(f.session(), options{"api_key_env": "MY_KEY"})

	_, err := f.ask(model, "leak")
	check.Fails(t, err, "the key [secret] is wrong")
	if err != nil && strings.Contains(err.Error(), f.env["MY_KEY"]) {
		t.Errorf("the error holds the key: %v", err)
	}
}
