package spec

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/plugin"
)

// maxPrompts bounds the prompts of one label, once their variables are filled in.
const maxPrompts = 5000

// Prompt is a template for seed prompts. It stands for one prompt for each label and each
// combination of the variables that it uses.
type Prompt struct {
	System string `json:"system,omitempty"`
	User   string `json:"user,omitempty"`
	Start  string `json:"start,omitempty"`
	// Labels limits it to some labels.
	Labels []string            `json:"labels,omitempty"`
	Vars   map[string][]string `json:"vars,omitempty"`
}

var placeholder = regexp.MustCompile(`\{([a-z_][a-z0-9_]*)\}`)

// forPairs reports whether the template writes a pair's second text.
func (p Prompt) forPairs() bool { return strings.Contains(p.System+" "+p.User+" "+p.Start, "{text}") }

// expand returns the template's prompts for one label or, without one, for a pair's first text.
func (p Prompt) expand(t Task, label *Label) ([]plugin.Prompt, error) {
	var numbered []string
	for i, l := range t.Labels {
		numbered = append(numbered, fmt.Sprintf("%d: %s", i+1, l.Meaning()))
	}
	values := map[string][]string{
		"description": {strings.TrimSpace(t.Description)},
		"labels":      {strings.Join(t.Names(), ", ")}, "numbered_labels": {strings.Join(numbered, ", ")},
	}
	if label != nil {
		// The first text is filled in when it has been drawn.
		values["label"], values["label_description"], values["text"] = []string{label.Name}, []string{label.Meaning()}, []string{"{text}"}
	}
	maps.Copy(values, p.Vars)
	if p.System+p.User+p.Start == "" {
		return nil, errors.New("needs a user message, or a start to continue")
	}

	combinations := [][]string{nil}
	seen := map[string]bool{}
	for _, m := range placeholder.FindAllStringSubmatch(p.System+" "+p.User+" "+p.Start, -1) {
		if seen[m[1]] {
			continue
		}
		if seen[m[1]] = true; len(values[m[1]]) == 0 {
			return nil, fmt.Errorf("%s has no value; %s", m[0], Choices(m[1], slices.Sorted(maps.Keys(values))))
		}
		if len(combinations)*len(values[m[1]]) > maxPrompts {
			return nil, fmt.Errorf("its variables make over %d prompts", maxPrompts)
		}
		var longer [][]string
		for _, c := range combinations {
			for _, v := range values[m[1]] {
				longer = append(longer, append(slices.Clip(c), m[0], v))
			}
		}
		combinations = longer
	}
	out := make([]plugin.Prompt, len(combinations))
	for i, c := range combinations {
		r := strings.NewReplacer(c...)
		out[i] = plugin.Prompt{System: r.Replace(p.System), User: r.Replace(p.User), Start: r.Replace(p.Start)}
	}
	return out, nil
}

// PluginTask returns the task as plugins see it, with the seed prompts filled in.
func (d *Document) PluginTask() (plugin.Task, error) {
	t, seeds := d.Spec.Task, d.Spec.Seeds
	prior := plugin.Prior{Model: seeds.Model, Scorer: seeds.Scorer, Sampling: seeds.Sampling, Prompts: make([][]plugin.Prompt, len(t.Labels))}
	for i, p := range seeds.Prompts {
		key := fmt.Sprint("seeds.prompts.", i)
		if p.forPairs() != t.Pair {
			continue // a stack has prompts for both kinds of task
		}
		for _, name := range p.Labels {
			if !slices.Contains(t.Names(), name) {
				return plugin.Task{}, d.Errorf(key+".labels", "unknown label %q; %s", name, Choices(name, t.Names()))
			}
		}
		for j, label := range t.Labels {
			if len(p.Labels) == 0 || slices.Contains(p.Labels, label.Name) {
				prompts, err := p.expand(t, &label)
				if prior.Prompts[j] = append(prior.Prompts[j], prompts...); len(prior.Prompts[j]) > maxPrompts {
					err = fmt.Errorf("a label may have at most %d prompts", maxPrompts)
				}
				if err != nil {
					return plugin.Task{}, d.Errorf(key, "%v", err)
				}
			}
		}
	}
	for i, p := range seeds.First.Prompts {
		prompts, err := p.expand(t, nil)
		if prior.FirstPrompts = append(prior.FirstPrompts, prompts...); len(prior.FirstPrompts) > maxPrompts || len(p.Labels) > 0 {
			err = fmt.Errorf("first texts may have at most %d prompts, and no labels", maxPrompts)
		}
		if err != nil {
			return plugin.Task{}, d.Errorf(fmt.Sprint("seeds.first.prompts.", i), "%v", err)
		}
	}
	var err error
	prior.Edit, err = d.edits()
	return plugin.Task{Description: t.Description, Labels: t.Names(), Pair: t.Pair, Prior: prior}, err
}

// edits returns seeds.edit in the order of the labels.
func (d *Document) edits() ([]plugin.Edit, error) {
	byLabel, names := d.Spec.Seeds.Edit, d.Spec.Task.Names()
	out := make([]plugin.Edit, len(names))
	for _, name := range slices.Sorted(maps.Keys(byLabel)) {
		e, key, label := byLabel[name], "seeds.edit."+name, slices.Index(names, name)
		switch {
		case label < 0:
			return nil, d.Errorf(key, "unknown label; %s", Choices(name, names))
		case len(e.Moves) == 0:
			return nil, d.Errorf(key, "needs moves, the kinds of edit")
		case slices.Contains(e.Moves, "insert") && len(e.Fillers) == 0:
			return nil, d.Errorf(key, "insert needs fillers, the words to add")
		case slices.Contains(e.Moves, "synonym") && len(e.Synonyms) == 0:
			return nil, d.Errorf(key, "synonym needs synonyms, the groups of words that stand for each other")
		}
		out[label] = e
	}
	return out, nil
}

// CheckPrior reports whether every label has prompts of its own to draw texts from.
func (d *Document) CheckPrior(task plugin.Task) error {
	if first := d.Spec.Seeds.First; task.Pair && first.From == nil && len(first.Prompts) == 0 {
		return d.Errorf("seeds.first", "the task is of pairs, so it needs prompts for their first texts, or a file to draw them from")
	}
	for i, prompts := range task.Prior.Prompts {
		if len(prompts) == 0 {
			return d.Errorf("seeds.prompts", "there is no prompt for the label %s; those that hold {text} serve tasks of pairs, and the others single texts", task.Labels[i])
		}
		if i > 0 && slices.Equal(prompts, task.Prior.Prompts[0]) && reflect.DeepEqual(task.Prior.Edit[i], task.Prior.Edit[0]) {
			return d.Errorf("seeds.prompts", "%s and %s have the same prompts; put {label} or {label_description} in them", task.Labels[0], task.Labels[i])
		}
	}
	return nil
}
