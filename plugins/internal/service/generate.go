package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// ModelOptions are the options of a service's model. A service refuses parameters that it does not know, and newer
// models refuse some that older ones took. So only the parameters that Send lists are sent.
type ModelOptions struct {
	Send        []string `json:"send" jsonschema:"uniqueItems=true,enum=temperature,enum=top_p,enum=top_k,enum=seed,enum=stop" jsonschema_description:"The sampling parameters that the model takes"`
	ExtraTokens int      `json:"extra_tokens" jsonschema:"minimum=0" jsonschema_description:"Added to each reply's limit, for a model that thinks first; with 0, a chat model that is seen to think gets 4000"`
}

// Notes returns what the reader of a run should know about these options.
func (o ModelOptions) Notes() []string {
	if slices.Contains(o.Send, "temperature") {
		return nil
	}
	return []string{"the temperature is not among what is sent, so the service's own applies"}
}

// TokenLimit returns the limit of tokens to send for a request.
func (o ModelOptions) TokenLimit(g plugin.Generation) int {
	return g.Sampling.MaxTokens + o.ExtraTokens
}

// maxStops is the most stop strings that every service takes. [CutAtStop] applies them all anyway.
const maxStops = 4

// Parameters returns the sampling parameters to send for a request, with the given stop strings. It leaves out those
// that would have no effect, such as a top_k of 0. The map renamed has the service's own name for any parameter.
func (o ModelOptions) Parameters(g plugin.Generation, stop []string, renamed map[string]string) map[string]any {
	sampling := g.Sampling
	useful := map[string]any{"temperature": sampling.Temperature, "seed": ShortSeed(g.Seed)}
	if sampling.TopP > 0 && sampling.TopP < 1 {
		useful["top_p"] = sampling.TopP
	}
	if sampling.TopK > 0 {
		useful["top_k"] = sampling.TopK
	}
	if len(stop) > 0 {
		useful["stop"] = stop[:min(len(stop), maxStops)]
	}

	parameters := map[string]any{}
	for name, value := range useful {
		if slices.Contains(o.Send, name) {
			serviceName := cmp.Or(renamed[name], name)
			parameters[serviceName] = value
		}
	}
	return parameters
}

// ShortSeed returns the top 31 bits of a seed, which is all that some services take.
func ShortSeed(seed uint64) uint64 { return seed >> 33 }

// CutAtStop cuts a reply before its first stop string. A refusal stays as it is.
func CutAtStop(reply plugin.Completion, stops []string) plugin.Completion {
	if reply.Finish == plugin.FinishRefused {
		return reply
	}
	for _, stop := range stops {
		before, _, found := strings.Cut(reply.Text, stop)
		if found && stop != "" {
			reply.Text = before
			reply.Finish = plugin.FinishStop
		}
	}
	return reply
}

// Generator is the common part of the models that can generate, and cannot score.
type Generator struct {
	*Client
	ModelOptions ModelOptions
}

// NewGenerator checks the options, as [New] does. It makes no request.
func NewGenerator(env plugin.Env, o Options, model ModelOptions, vendor Vendor) (Generator, error) {
	client, err := New(env, o, vendor)
	if err != nil {
		return Generator{}, err
	}
	client.Notes = model.Notes()
	return Generator{Client: client, ModelOptions: model}, nil
}

// Traits says that the model takes one request at a time.
func (Generator) Traits() plugin.ModelTraits {
	return plugin.ModelTraits{Generates: true, Service: true, Batch: 1}
}
