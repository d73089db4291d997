package plugin

import (
	"context"

	"github.com/langkern/langkern/internal/contract"
)

// NewModel returns a language model. What open returns must be a [Generator], a [Scorer] or both.
// [Component] explains the arguments.
func NewModel[O any](name, summary string, defaults O, open func(context.Context, Env, O) (any, error)) Component {
	return newComponent(KindModel, name, summary, defaults, open)
}

// Generator is a model that writes texts.
type Generator interface {
	// Generate returns one reply for each request, in order. The same request must give the same reply.
	Generate(ctx context.Context, batch []Generation) ([]Completion, error)
}

// Scorer is a model that gives the probability of a text that it did not write. With one, a proposer can know its
// own density, which the Metropolis-Hastings rule needs.
type Scorer interface {
	// Score returns one score for each request, in order.
	Score(ctx context.Context, batch []Continuation) ([]Score, error)
}

// ModelTraits say what an open model can do. A model may return them from a method Traits. The fields are:
//
//   - Generates and Scores say that it is a [Generator] and a [Scorer].
//   - Approximate says that its scores are not quite the probabilities that its texts are drawn with.
//   - Batch, if it is not 0, is the most requests that it takes in one call.
//   - Service says that its calls go to a server. Several may then be under way, and a late one may be made again.
type ModelTraits = contract.ModelTraits

// Prompt is what a model continues. It is a chat with the messages System and User, whose reply begins with Start.
// If both messages are empty, it is the plain text Start. All three are text, and never control tokens.
type Prompt = contract.Prompt

// Sampling says how tokens are drawn, by its Temperature, TopK and TopP. It also says when a reply ends: after
// MaxTokens tokens, or before the first of the strings in Stop. A proposer may embed it in its options.
type Sampling = contract.Sampling

// Generation asks for one reply to its Prompt, drawn with its Sampling and its Seed.
type Generation = contract.Generation

// Completion is a model's reply. Its Text has neither the prompt's Start nor the stop string. Finish says why it
// ended, and must be set. PromptTokens and OutputTokens are what it cost. Its method Candidate makes a proposal of it.
type Completion = contract.Completion

// Finish says why a reply ended.
type Finish = contract.Finish

// These are the reasons for a reply to end.
const (
	// FinishStop says that the model ended the text, or wrote a stop string.
	FinishStop Finish = contract.FinishStop
	// FinishLength says that the reply reached its limit of tokens.
	FinishLength Finish = contract.FinishLength
	// FinishRefused says that the model or its service would not answer.
	FinishRefused Finish = contract.FinishRefused
)

// Continuation asks for the probability of Text after Prompt. Temperature divides the logits, and 0 stands for 1.
// If Ends is set, the probability includes that of the reply's ending there, at the model's own end of text or at one
// of the strings in Stop. The method Whole of [Sampling] makes such a request.
type Continuation = contract.Continuation

// Score is the answer to a [Continuation]. LogProbs has the natural logarithm of each token's probability. If the
// request set Ends, the last one covers the ending. PromptTokens counts the prompt. Its method LogProb gives the sum.
type Score = contract.Score
