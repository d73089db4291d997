package contract

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Generator is a model that writes texts.
type Generator interface {
	Generate(ctx context.Context, batch []Generation) ([]Completion, error)
}

// Scorer is a model that gives the probability of a text that it did not write.
type Scorer interface {
	Score(ctx context.Context, batch []Continuation) ([]Score, error)
}

// Prompt is what a model continues. It is a chat whose reply begins with Start. If System and User are both empty,
// it is the plain text Start. All three are text, and never control tokens.
type Prompt struct {
	System, User, Start string
}

// Spaced returns text as a model would write it after the prompt. That is with a leading space, unless the text
// opens the reply, or follows white space, a quotation mark or an opening bracket.
func (p Prompt) Spaced(text string) string {
	last, _ := utf8.DecodeLastRuneInString(p.Start)
	if p.Start == "" || unicode.IsSpace(last) || strings.ContainsRune(`"'“‘«([{`, last) {
		return text
	}
	return " " + text
}

// Sampling says how tokens are drawn, and when a reply ends.
type Sampling struct {
	Temperature float64  `json:"temperature" jsonschema:"minimum=0" jsonschema_description:"0 takes the likeliest token"`
	TopK        int      `json:"top_k" jsonschema:"minimum=0" jsonschema_description:"Draw from this many likeliest tokens; 0 means all"`
	TopP        float64  `json:"top_p" jsonschema:"minimum=0,maximum=1" jsonschema_description:"Draw from the likeliest tokens that hold this much probability; 0 or 1 means all"`
	MaxTokens   int      `json:"max_tokens" jsonschema:"minimum=1" jsonschema_description:"The longest reply"`
	Stop        []string `json:"stop" jsonschema_description:"A reply ends before the first of these"`
}

// Truncated reports whether only the likeliest tokens can be drawn. A [Scorer] scores under all tokens, so its
// scores are then not quite the probabilities that replies are drawn with.
func (s Sampling) Truncated() bool {
	return s.Temperature == 0 || s.TopK > 0 || (s.TopP > 0 && s.TopP < 1)
}

// Whole returns the request that scores text as a complete reply drawn with these settings.
func (s Sampling) Whole(p Prompt, text string) Continuation {
	return Continuation{
		Prompt:      p,
		Text:        p.Spaced(text),
		Temperature: s.Temperature,
		Ends:        true,
		Stop:        s.Stop,
	}
}

// Generation asks for one reply. The same request gives the same reply.
type Generation struct {
	Prompt   Prompt
	Sampling Sampling
	Seed     uint64
}

// Finish says why a reply ended.
type Finish string

// These are the reasons for a reply to end.
const (
	FinishStop    Finish = "stop"
	FinishLength  Finish = "length"
	FinishRefused Finish = "refused"
)

// Completion is a reply, without the prompt's Start and without the stop string.
type Completion struct {
	Text                       string
	Finish                     Finish
	PromptTokens, OutputTokens int
}

// Candidate returns the reply as a proposal, without white space at its ends.
func (c Completion) Candidate() Candidate {
	candidate := Candidate{Item: Item{Text: strings.TrimSpace(c.Text)}, Tokens: c.PromptTokens + c.OutputTokens}
	switch c.Finish {
	case FinishLength:
		candidate.Fault = FaultCutOff
	case FinishRefused:
		candidate.Fault = FaultDeclined
	}
	return candidate
}

// Continuation asks for the probability of Text after Prompt.
type Continuation struct {
	Prompt Prompt
	Text   string
	// Temperature divides the logits, and 0 stands for 1.
	Temperature float64
	// Ends includes the probability that the reply ends there, at the model's own end of text or
	// at one of Stop. A text that itself ends in one of Stop has ended already.
	Ends bool
	Stop []string
}

// Score holds a natural logarithm for each token of a continuation. With [Continuation.Ends], the
// last one covers the ending, with any tokens that depend on which ending it is. A model that refuses a text, or
// finds it too long, gives the single value -Inf.
type Score struct {
	LogProbs     []float64
	PromptTokens int
}

// LogProb returns the log-probability of the whole continuation.
func (s Score) LogProb() LogProb {
	total := LogProb{Terms: len(s.LogProbs), Tokens: s.PromptTokens + len(s.LogProbs)}
	for _, p := range s.LogProbs {
		total.Sum += p
	}
	return total
}

// LogProb is the natural logarithm of a probability.
type LogProb struct {
	Sum float64
	// Terms counts the factors of the probability, for means per token. A count of 0 stands for 1.
	Terms int
	// Tokens is what computing it cost.
	Tokens int
}
