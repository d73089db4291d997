package runner

// This file stops a run whose embedder cannot read the user's rows, before any example is written.

import (
	"context"
	"maps"
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/script"
)

// maxProbeRows is the most rows of one source that are embedded to find out whether they can be read.
const maxProbeRows = 32

// userRows returns the texts that the user gave, by their key in the spec.
func (p *Plan) userRows() map[string][]contract.Item {
	rows := map[string][]contract.Item{}
	for key, data := range p.Data {
		rows[key] = data.Items
	}
	// These rows are single texts, and the features take pairs.
	if first := p.Data[spec.FirstKey]; first != nil {
		rows[spec.FirstKey] = nil
		for _, item := range first.Items {
			rows[spec.FirstKey] = append(rows[spec.FirstKey], contract.Item{Text: item.Text, Text2: item.Text})
		}
	}
	for _, pool := range p.pools {
		rows[pool.key] = pool.data.Items
	}
	for _, label := range p.task.Labels {
		for _, seed := range p.Spec.Seeds.Texts[label] {
			rows["seeds.texts"] = append(rows["seeds.texts"], seed.Item())
		}
	}
	return rows
}

// checkUserRows calls [components.checkReadable] for each source of the user's texts.
func (c *components) checkUserRows(ctx context.Context) error {
	rows := c.plan.userRows()
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		if err := c.checkReadable(ctx, key, rows[key]); err != nil {
			return err
		}
	}
	return nil
}

// checkReadable returns an error if over half of some rows are in a script that an embedder cannot read. key is where
// the spec names the rows. Nothing is learned from them, so they may be evaluation rows.
func (c *components) checkReadable(ctx context.Context, key string, rows []contract.Item) error {
	probe := newScriptProbe(rows)
	if len(probe.sample) == 0 {
		return nil
	}
	for i, block := range c.featureBlocks() {
		if block.Embedder.Traits().Fits {
			continue // It takes its vocabulary from the run's own texts.
		}
		features, _, err := machine.FitFeatures(ctx, []machine.Block{block}, probe.sample)
		if err != nil {
			return err
		}
		unreadableShare := probe.share * float64(features.Unreadable) / float64(len(probe.sample))
		if unreadableShare > 0.5 {
			return c.plan.unreadableError(key, probe.script, i)
		}
	}
	return nil
}

// scriptProbe has the rows to try an embedder on.
type scriptProbe struct {
	// share is the share of all rows that are in a script other than Latin.
	share float64
	// sample is spread evenly over those rows. It is empty unless they are the majority.
	sample []contract.Item
	// script is the most common script among them.
	script string
}

func newScriptProbe(rows []contract.Item) scriptProbe {
	var probe scriptProbe
	var others []contract.Item
	counts := map[string]int{}
	for _, row := range rows {
		name := otherScript(row)
		if name == "" {
			continue
		}
		others = append(others, row)
		counts[name]++
		if counts[name] > counts[probe.script] {
			probe.script = name
		}
	}
	if 2*len(others) <= len(rows) {
		return scriptProbe{}
	}

	probe.share = float64(len(others)) / float64(len(rows))
	size := min(len(others), maxProbeRows)
	for i := range size {
		probe.sample = append(probe.sample, others[i*len(others)/size])
	}
	return probe
}

// otherScript returns the main script of either of a row's texts, if that is not Latin. Otherwise it returns "".
func otherScript(row contract.Item) string {
	for _, text := range []string{row.Text, row.Text2} {
		if name := script.Main(text); name != "" && name != script.Latin {
			return name
		}
	}
	return ""
}

// unreadableError says that the embedder of a block cannot read the rows at a key, and what to do.
func (p *Plan) unreadableError(key, scriptName string, block int) error {
	embedder := p.Spec.Features[block].Embedder
	name, hasModel := embedder.Options["model"].(string)
	if !hasModel {
		name = embedder.Plugin
	}
	advice := "set task.language to their language, which makes the default embedder a multilingual one, " +
		"or name an embedder that reads them under features"
	if p.Spec.Task.Language != "" {
		advice = "task.language changes only the default embedder, so name one that reads them under features, " +
			"or use the part features/multilingual"
	}
	return p.document.Errorf(key, "most of these texts are in the %s script, which the embedder %s cannot read; %s",
		scriptName, name, advice)
}
