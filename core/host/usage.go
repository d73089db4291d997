package host

// This file says what calls used. Where a service does not tell, it estimates from above, so that a
// budget still holds.

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// tokenCount is the tokens of one call.
type tokenCount struct {
	input, output int
	// estimated says that either number is an upper bound, and was not reported.
	estimated bool
}

const (
	// chatAllowance is for the tokens that go around a prompt: a chat template, a default system message,
	// and the words that ask for a reply's start.
	chatAllowance = 64
	// textAllowance is for the special tokens around one embedded text.
	textAllowance = 4
	// longestLimit keeps an absurd limit of tokens from overflowing a sum.
	longestLimit = 1 << 30
)

// mostTokens bounds the tokens of some texts in any script. A tokenizer's smallest piece is one byte,
// and rare characters, digits and symbols do take about a token for each.
func mostTokens(texts ...string) int {
	n := 0
	for _, text := range texts {
		n += len(text)
	}
	return n
}

// requestOptions are the options by which a service's plugin makes a request or its reply longer.
type requestOptions struct {
	Prefix      string          `json:"prefix"`
	Template    string          `json:"template"`
	ExtraTokens int             `json:"extra_tokens"`
	Extra       json.RawMessage `json:"extra"`
}

func (c *Component) requestOptions() requestOptions {
	var o requestOptions
	_ = json.Unmarshal(c.Choice.Options, &o) // another plugin may give these names other types
	return o
}

// limitFields are what the services call a reply's limit of tokens.
var limitFields = []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "n_predict"}

// limitIn returns the highest limit of tokens in a JSON object, at any depth.
func limitIn(object json.RawMessage) int {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // any other value has no fields
	highest := 0
	for name, value := range fields {
		var limit float64
		if slices.Contains(limitFields, name) && json.Unmarshal(value, &limit) == nil {
			highest = max(highest, int(min(limit, longestLimit)))
		}
		highest = max(highest, limitIn(value))
	}
	return highest
}

// replyLimit is the most tokens that a model is allowed for a reply, with any that it reasons in.
func (c *Component) replyLimit(g plugin.Generation) int {
	o := c.requestOptions()
	return max(g.Sampling.MaxTokens+o.ExtraTokens, limitIn(o.Extra))
}

func (c *Component) mostPromptTokens(p plugin.Prompt) int {
	o := c.requestOptions()
	return chatAllowance + mostTokens(p.System, p.User, p.Start, o.Template, string(o.Extra))
}

// The three functions that follow count the tokens of a reply. They put their estimates into the reply,
// so that a trace shows what was charged. Given an empty reply, they bound what the request could use.

func countCompletion(c *Component, g plugin.Generation, reply *plugin.Completion) tokenCount {
	// A service that refuses a prompt before it writes anything does report no output.
	wroteNothing := reply.Finish == plugin.FinishRefused && reply.Text == "" &&
		reply.PromptTokens > 0 && reply.OutputTokens == 0
	var count tokenCount
	if reply.PromptTokens <= 0 && c.mustReport() {
		reply.PromptTokens = c.mostPromptTokens(g.Prompt)
		count.estimated = true
	}
	if reply.OutputTokens <= 0 && c.mustReport() && !wroteNothing {
		// The text shows neither reasoning nor what followed a stop string, and a server may ignore the limit.
		reply.OutputTokens = max(c.replyLimit(g), mostTokens(reply.Text))
		count.estimated = true
	}
	reply.PromptTokens = max(0, reply.PromptTokens)
	reply.OutputTokens = max(0, reply.OutputTokens)
	count.input = reply.PromptTokens
	count.output = reply.OutputTokens
	return count
}

func countScore(c *Component, request plugin.Continuation, reply *plugin.Score) tokenCount {
	// An empty text is scored without a call, and an empty prompt may have no tokens.
	scored := len(reply.LogProbs) > 0
	mayBeZero := request.Text == "" && !scored || request.Prompt == plugin.Prompt{} && scored
	missing := reply.PromptTokens < 0 || reply.PromptTokens == 0 && !mayBeZero
	estimated := missing && c.mustReport()
	if estimated {
		// Each log-probability counts as a token already.
		text := mostTokens(request.Text) + mostTokens(request.Stop...)
		reply.PromptTokens = c.mostPromptTokens(request.Prompt) + max(0, text-len(reply.LogProbs))
	}
	reply.PromptTokens = max(0, reply.PromptTokens)
	return tokenCount{input: reply.LogProb().Tokens, estimated: estimated}
}

func countEmbedding(c *Component, item plugin.Item, reply *plugin.Embedding) tokenCount {
	estimated := reply.Tokens <= 0 && c.mustReport()
	if estimated {
		reply.Tokens = textAllowance + mostTokens(c.requestOptions().Prefix, item.Text, item.Text2)
	}
	reply.Tokens = max(0, reply.Tokens)
	return tokenCount{input: reply.Tokens, estimated: estimated}
}

// billed reports whether somebody may charge for the component's calls.
func (c *Component) billed() bool { return c.traits.Service || c.controls.Price != Price{} }

// mustReport reports whether a count of no tokens means that the count is missing. The built-in engine
// counts exactly, and an embedder such as a bag of words has no tokens.
func (c *Component) mustReport() bool {
	return c.traits.Service || !c.process.builtin && (c.Kind == plugin.KindModel || c.billed())
}

// counts reports whether calls are usage. A free embedder with no revision has no model behind it.
func (c *Component) counts() bool {
	return c.Kind == plugin.KindModel || c.billed() || c.Revision().ID != ""
}

// cost is the usage of one call that was made.
func (c *Component) cost(count tokenCount) Usage {
	price := c.controls.Price
	u := count.usage()
	u.Calls = 1
	u.Dollars = (float64(count.input)*price.Input + float64(count.output)*price.Output) / 1e6
	if c.traits.Service && !c.Choice.HasPrice(c.Kind) {
		u.UnpricedCalls = 1
	}
	return u
}

// HasPrice reports whether the options give the price of the input and, for a model, of the output.
// A price of 0 counts, if it is written.
func (c Choice) HasPrice(kind plugin.Kind) bool {
	var written struct {
		Price struct{ Input, Output *float64 }
	}
	_ = json.Unmarshal(c.Options, &written) // a price of another form is none
	return written.Price.Input != nil && (written.Price.Output != nil || kind != plugin.KindModel)
}

func (count tokenCount) usage() Usage {
	u := Usage{Tokens: count.input + count.output}
	if count.estimated {
		u.EstimatedCalls = 1
	}
	return u
}

// reuse counts a call that was answered from the cache, or by its twin in a batch.
func (c *Component) reuse(count tokenCount) {
	if c.counts() {
		u := count.usage()
		u.CachedCalls = 1
		c.session.spend(u)
	}
}

// allow asks whether the budget has room for another call.
func (c *Component) allow() error {
	if c.session.Meter == nil || !c.counts() {
		return nil
	}
	return c.session.Meter.Allow()
}

// charge counts calls that were made, against the rate limit, the session's usage and the budget.
func (c *Component) charge(g *gate, used Usage) error {
	g.charge(used.Tokens)
	if !c.counts() {
		return nil
	}
	c.session.spend(used)
	if c.session.Meter == nil {
		return nil
	}
	return c.session.Meter.Charge(used)
}

// refusal matches how the built-in providers word an HTTP error status, and a connection that was never made.
// The protocol has no field that says whether a failed call was billed.
var refusal = regexp.MustCompile(`^\S+ \S+: (the [a-z ]+: )?\S+ (answered [345]\d\d |cannot be reached: )|` +
	`^\S+ \S+: the connection to \S+ failed: (dial|proxyconnect) `)

// refused reports whether a service is known to have turned a call down, and so to have charged nothing.
// Any other failure, such as an unusable reply or none in time, may have been paid for.
func refused(err error) bool {
	if transient, ok := errors.AsType[*plugin.TransientError](err); ok && transient.After > 0 {
		return true
	}
	return refusal.MatchString(err.Error())
}
