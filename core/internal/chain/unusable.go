package chain

// This file explains why a writer's replies did not become seeds.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

// unusableKind is one reason why a generated text is dropped, in words for the user.
type unusableKind struct {
	reason       Reason
	name, remedy string
}

// reasonNeverBegan is for a reply that reached its limit of tokens with no text at all. It is never in a trace.
const reasonNeverBegan Reason = "never_began"

const tryThePrompt = "try the prompt with langkern generate"

var unusableKinds = []unusableKind{
	{reasonNeverBegan, "cut off before any text", "the model probably used its tokens to think; " +
		"raise its option extra_tokens, or turn its thinking off"},
	{ReasonCutOff, "cut off", "raise seeds.max_tokens, or the model's option extra_tokens if it thinks first"},
	{ReasonDeclined, "declined", "the model refused the prompt or found it too long, or the text allowed no edit; " +
		"reword or shorten the prompt, or use another model"},
	{ReasonEmpty, "empty", "the reply may begin with one of seeds.stop, or lack the list that seeds.format asks for; " +
		tryThePrompt},
	{ReasonDuplicate, "repeated", "raise seeds.temperature, or vary the prompts with vars"},
	{ReasonHeldOut, "in task.eval", "keep the evaluation texts out of the prompts"},
	{ReasonEcho, "echoing the label or the task", "describe the label, or set seeds.screen_echoes to false"},
	{ReasonStopWord, "only a stop word", tryThePrompt},
	{ReasonGarbled, "garbled", tryThePrompt},
}

func (s *Seeds) countUnusable(label int, c contract.Candidate, reason Reason) {
	if reason == ReasonCutOff && c.Text == "" {
		reason = reasonNeverBegan
	}
	if s.unusable[label] == nil {
		s.unusable[label] = map[Reason]int{}
	}
	s.unusable[label][reason]++
}

// WhyUnusable counts a label's generated texts that did not become seeds, by their reason, and gives the remedy for
// the commonest. It returns "" if there were none.
func (s *Seeds) WhyUnusable(label int) string {
	counts := s.unusable[label]
	kinds := slices.DeleteFunc(slices.Clone(unusableKinds), func(k unusableKind) bool { return counts[k.reason] == 0 })
	if len(kinds) == 0 {
		return ""
	}
	slices.SortStableFunc(kinds, func(a, b unusableKind) int { return counts[b.reason] - counts[a.reason] })

	parts := make([]string, len(kinds))
	for i, kind := range kinds {
		parts[i] = fmt.Sprintf("%d %s", counts[kind.reason], kind.name)
	}
	return fmt.Sprintf("unusable texts: %s; %s", strings.Join(parts, ", "), kinds[0].remedy)
}
