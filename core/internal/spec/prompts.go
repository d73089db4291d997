package spec

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/contract"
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

// RowPlaceholder stands in a seed prompt for one of the rows of task.unlabelled.
const RowPlaceholder = "{row}"

var placeholder = regexp.MustCompile(`\{([a-z_][a-z0-9_]*)\}`)

// allText returns the parts of the template that may hold placeholders.
func (p Prompt) allText() string { return p.System + " " + p.User + " " + p.Start }

// forPairs reports whether the template writes a pair's second text.
func (p Prompt) forPairs() bool { return strings.Contains(p.allText(), "{text}") }

// variables returns the values that each placeholder may take.
func (p Prompt) variables(task Task, label *Label) map[string][]string {
	var numbered []string
	for i, l := range task.Labels {
		numbered = append(numbered, fmt.Sprintf("%d: %s", i+1, l.Meaning()))
	}
	variables := map[string][]string{
		"description":     {strings.TrimSpace(task.Description)},
		"labels":          {strings.Join(task.Names(), ", ")},
		"numbered_labels": {strings.Join(numbered, ", ")},
	}
	if label != nil {
		variables["label"] = []string{label.Name}
		variables["label_description"] = []string{label.Meaning()}
		variables["text"] = []string{"{text}"} // A pair's first text is filled in later, once it has been drawn.
	}
	if task.Unlabelled != nil && label != nil {
		variables["row"] = []string{RowPlaceholder} // The rows are filled in later, once they have been read.
	}
	maps.Copy(variables, p.Vars)
	return variables
}

// expand returns the template's prompts for one label. If label is nil, they are for a pair's first text.
func (p Prompt) expand(task Task, label *Label) ([]contract.Prompt, error) {
	if p.System+p.User+p.Start == "" {
		return nil, errors.New("needs a user message, or a start to continue")
	}
	variables := p.variables(task, label)

	// A combination alternates placeholders and their values, as [strings.NewReplacer] takes them.
	combinations := [][]string{nil}
	seen := map[string]bool{}
	for _, match := range placeholder.FindAllStringSubmatch(p.allText(), -1) {
		inBraces, name := match[0], match[1]
		if seen[name] {
			continue
		}
		seen[name] = true
		values := variables[name]
		if len(values) == 0 {
			known := slices.Sorted(maps.Keys(variables))
			return nil, fmt.Errorf("%s has no value; %s", inBraces, Choices(name, known))
		}
		if len(combinations)*len(values) > maxPrompts {
			return nil, fmt.Errorf("its variables make over %d prompts", maxPrompts)
		}
		var longer [][]string
		for _, earlier := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(earlier), inBraces, value))
			}
		}
		combinations = longer
	}

	prompts := make([]contract.Prompt, len(combinations))
	for i, replacements := range combinations {
		r := strings.NewReplacer(replacements...)
		prompts[i] = contract.Prompt{System: r.Replace(p.System), User: r.Replace(p.User), Start: r.Replace(p.Start)}
	}
	return prompts, nil
}

// PluginTask returns the task as plugins see it, with the seed prompts filled in.
func (d *Document) PluginTask() (contract.Task, error) {
	prompts, err := d.labelPrompts()
	if err != nil {
		return contract.Task{}, err
	}
	firstPrompts, err := d.firstTextPrompts()
	if err != nil {
		return contract.Task{}, err
	}
	edits, err := d.edits()
	if err != nil {
		return contract.Task{}, err
	}

	task := d.Spec.Task
	seeds := d.Spec.Seeds
	prior := contract.Prior{
		Model:        seeds.Model,
		Scorer:       seeds.Scorer,
		Sampling:     seeds.Sampling,
		Prompts:      prompts,
		FirstPrompts: firstPrompts,
		Edit:         edits,
	}
	result := contract.Task{Description: task.Description, Labels: task.Names(), Pair: task.Pair, Prior: prior}
	for _, label := range task.Labels {
		result.LabelDescriptions = append(result.LabelDescriptions, label.Description)
		result.LabelValues = append(result.LabelValues, label.Value)
	}
	return result, nil
}

// labelPrompts expands seeds.prompts into a list for each label.
func (d *Document) labelPrompts() ([][]contract.Prompt, error) {
	task := d.Spec.Task
	names := task.Names()
	byLabel := make([][]contract.Prompt, len(names))
	for i, template := range d.Spec.Seeds.Prompts {
		if template.forPairs() != task.Pair {
			continue // A stack has prompts for both kinds of task.
		}
		key := indexKey("seeds.prompts", i)
		for _, name := range template.Labels {
			if !slices.Contains(names, name) {
				return nil, d.Errorf(key+".labels", "unknown label %q; %s", name, Choices(name, names))
			}
		}
		for j, label := range task.Labels {
			if len(template.Labels) > 0 && !slices.Contains(template.Labels, label.Name) {
				continue
			}
			prompts, err := template.expand(task, &label)
			if err != nil {
				return nil, d.Errorf(key, "%v", err)
			}
			byLabel[j] = append(byLabel[j], prompts...)
			if len(byLabel[j]) > maxPrompts {
				return nil, d.Errorf(key, "a label may have at most %d prompts", maxPrompts)
			}
		}
	}
	return byLabel, nil
}

// firstTextPrompts expands seeds.first.prompts.
func (d *Document) firstTextPrompts() ([]contract.Prompt, error) {
	var all []contract.Prompt
	for i, template := range d.Spec.Seeds.First.Prompts {
		key := indexKey("seeds.first.prompts", i)
		prompts, err := template.expand(d.Spec.Task, nil)
		if len(all)+len(prompts) > maxPrompts || len(template.Labels) > 0 {
			return nil, d.Errorf(key, "first texts may have at most %d prompts, and no labels", maxPrompts)
		}
		if err != nil {
			return nil, d.Errorf(key, "%v", err)
		}
		all = append(all, prompts...)
	}
	return all, nil
}

// edits returns seeds.edit in the order of the labels.
func (d *Document) edits() ([]contract.Edit, error) {
	names := d.Spec.Task.Names()
	edits := make([]contract.Edit, len(names))
	for _, name := range slices.Sorted(maps.Keys(d.Spec.Seeds.Edit)) {
		edit := d.Spec.Seeds.Edit[name]
		key := "seeds.edit." + name
		label := slices.Index(names, name)
		switch {
		case label < 0:
			return nil, d.Errorf(key, "unknown label; %s", Choices(name, names))
		case len(edit.Moves) == 0:
			return nil, d.Errorf(key, "needs moves, the kinds of edit")
		case slices.Contains(edit.Moves, "insert") && len(edit.Fillers) == 0:
			return nil, d.Errorf(key, "insert needs fillers, the words to add")
		case slices.Contains(edit.Moves, "synonym") && len(edit.Synonyms) == 0:
			return nil, d.Errorf(key, "synonym needs synonyms, the groups of words that stand for each other")
		}
		edits[label] = edit
	}
	return edits, nil
}

// CheckPrior returns an error unless every label has prompts of its own to draw texts from.
func (d *Document) CheckPrior(task contract.Task) error {
	first := d.Spec.Seeds.First
	if task.Pair && first.From == nil && len(first.Prompts) == 0 {
		return d.Errorf("seeds.first",
			"the task is of pairs, so it needs prompts for their first texts, or a file to draw them from")
	}
	prior := task.Prior
	for i, prompts := range prior.Prompts {
		if len(prompts) == 0 {
			return d.Errorf("seeds.prompts", "there is no prompt for the label %s; "+
				"those that hold {text} serve tasks of pairs, and the others single texts", task.Labels[i])
		}
		if i > 0 && slices.Equal(prompts, prior.Prompts[0]) && reflect.DeepEqual(prior.Edit[i], prior.Edit[0]) {
			return d.Errorf("seeds.prompts",
				"%s and %s have the same prompts; put {label} or {label_description} in them",
				task.Labels[0], task.Labels[i])
		}
	}
	return nil
}
