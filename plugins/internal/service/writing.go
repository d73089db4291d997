package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/numeric"
	"github.com/langkern/langkern/core/plugin"
)

// Writing are the options of a service's model. Services refuse parameters that they do not know,
// and newer models some that older ones took, so only those that are listed are sent.
type Writing struct {
	Send        []string `json:"send" jsonschema:"uniqueItems=true,enum=temperature,enum=top_p,enum=top_k,enum=seed,enum=stop" jsonschema_description:"The sampling parameters that the model takes"`
	ExtraTokens int      `json:"extra_tokens" jsonschema:"minimum=0" jsonschema_description:"Added to each reply's limit, for a model that reasons first"`
}

// Notes says what a run's reader should know of these options.
func (w Writing) Notes() []string {
	if slices.Contains(w.Send, "temperature") {
		return nil
	}
	return []string{"the temperature is not among what is sent, so the service's own applies"}
}

// maxStops is as many stop strings as every service takes. [Finish] applies them all anyway.
const maxStops = 4

// Parameters returns those of a request that are sent, and that differ from doing nothing. names
// has the service's name for any that it calls otherwise.
func (w Writing) Parameters(g plugin.Generation, stop []string, names map[string]string) map[string]any {
	out, s := map[string]any{}, g.Sampling
	set := func(name string, value any, needed bool) {
		if needed && slices.Contains(w.Send, name) {
			if other := names[name]; other != "" {
				name = other
			}
			out[name] = value
		}
	}
	set("temperature", s.Temperature, true)
	set("top_p", s.TopP, s.TopP > 0 && s.TopP < 1)
	set("top_k", s.TopK, s.TopK > 0)
	set("seed", g.Seed>>33, true) // some take only 31 bits
	set("stop", stop[:min(len(stop), maxStops)], len(stop) > 0)
	return out
}

// Chat is a prompt for a service that only takes messages, and will not let us begin its reply.
type Chat struct {
	System, User string
	// Stop has the stop strings that the service may apply: not those in the beginning that it is asked for.
	Stop  []string
	start string
}

// AsChat asks for the prompt's start in words.
func AsChat(g plugin.Generation) Chat {
	p := g.Prompt
	c := Chat{System: p.System, User: p.User, start: p.Start}
	switch {
	case p.System+p.User == "":
		c.User = "Continue the text below from exactly where it ends. Reply with the continuation alone.\n\n" + p.Start
	case p.Start != "":
		c.User = strings.TrimSpace(p.User + "\n\nBegin your reply with: " + p.Start)
	}
	c.Stop = slices.DeleteFunc(slices.Clone(g.Sampling.Stop), func(stop string) bool { return strings.Contains(p.Start, stop) })
	return c
}

// straight makes curly quotation marks plain, since prompts and stop strings have the plain one.
var straight = strings.NewReplacer("“", `"`, "”", `"`)

// Reply returns what follows the beginning that was asked for.
func (c Chat) Reply(text string) string {
	if strings.Contains(c.start, `"`) {
		text = straight.Replace(text)
	}
	if rest, begun := strings.CutPrefix(strings.TrimSpace(text), c.start); begun && c.start != "" {
		return rest
	}
	return text
}

// Finish cuts a reply at its first stop string.
func Finish(c plugin.Completion, stops []string) plugin.Completion {
	for _, stop := range stops {
		if i := strings.Index(c.Text, stop); i >= 0 && stop != "" && c.Finish != plugin.FinishRefused {
			c.Text, c.Finish = c.Text[:i], plugin.FinishStop
		}
	}
	return c
}

// Embedding are the options of a service's embedder.
type Embedding struct {
	Prefix    string `json:"prefix" jsonschema_description:"Put before each text, such as 'query: ' for e5"`
	Batch     int    `json:"batch" jsonschema:"minimum=1,maximum=2048" jsonschema_description:"The most texts in one request"`
	Normalize bool   `json:"normalize" jsonschema_description:"Scale each vector to length 1"`
}

// Traits implements the embedder's part of the SDK.
func (e Embedding) Traits() plugin.Traits { return plugin.Traits{Service: true, Batch: e.Batch} }

// Texts returns what is sent for the items. Services refuse an empty text.
func (e Embedding) Texts(items []plugin.Item) (texts []string) {
	for _, item := range items {
		texts = append(texts, cmp.Or(e.Prefix+item.Text, " "))
	}
	return texts
}

// Embeddings shares a request's tokens equally among its vectors.
func (e Embedding) Embeddings(vectors [][]float32, tokens int) []plugin.Embedding {
	out := make([]plugin.Embedding, len(vectors))
	for i, v := range vectors {
		if out[i] = (plugin.Embedding{Vector: v, Tokens: (tokens + i) / len(vectors)}); e.Normalize {
			numeric.Normalize(v)
		}
	}
	return out
}
