package spec

// This file has the labels' own texts, and the defaults of the seeds that depend on the number of labels.

import (
	"cmp"
	"strings"

	"github.com/langkern/langkern/internal/contract"
)

// plainAnchor is the anchors' template if seeds.anchor_text is empty.
const plainAnchor = "{description} Category: {label_description}"

// teacherWordings are the templates of the anchors that the teacher takes together. No one wording suits every task.
var teacherWordings = []string{plainAnchor, "{label_description}. {description}", "{label_description}"}

// AnchorTexts returns the text of each label's anchor.
func (s Spec) AnchorTexts() []contract.Item {
	return s.Task.fillIn(cmp.Or(s.Seeds.AnchorText, plainAnchor))
}

// TeacherAnchors returns the labels' texts for the teacher, by wording. There are none if the spec has no anchors.
func (s Spec) TeacherAnchors() [][]contract.Item {
	if s.Seeds.Anchors == 0 || s.Task.Pair {
		return nil
	}
	var wordings [][]contract.Item
	for _, template := range teacherWordings {
		wordings = append(wordings, s.Task.fillIn(template))
	}
	return wordings
}

// fillIn returns a text for each label. A label's own key text takes the place of the template.
func (t Task) fillIn(template string) []contract.Item {
	var texts []contract.Item
	for _, label := range t.Labels {
		filled := strings.NewReplacer(
			"{description}", t.Description, "{label_description}", label.Meaning(), "{label}", label.Name,
		).Replace(template)
		texts = append(texts, contract.Item{Text: cmp.Or(label.Text, filled)})
	}
	return texts
}

const (
	// mostDefaultSeeds bounds the seeds of all labels together. With many labels, more only take longer.
	mostDefaultSeeds = 160
	fewestPerClass   = 2
	// anchorsPerLabel is the anchors' weight for each label. The more labels, the less a writer keeps them apart.
	anchorsPerLabel = 2
	mostAnchors     = 1000
)

// fitSeedsToLabels adapts the default stack's own values to the number of labels, in a task of single texts.
func (d *Document) fitSeedsToLabels() {
	seeds, labels := &d.Spec.Seeds, len(d.Spec.Task.Labels)
	if d.Spec.Task.Pair || labels < 2 || seeds.PerClass == 0 {
		return
	}
	if d.isFromDefaultStack("seeds.per_class") {
		seeds.PerClass = min(seeds.PerClass, max(fewestPerClass, mostDefaultSeeds/labels))
	}
	if d.isFromDefaultStack("seeds.anchors") {
		seeds.Anchors = float64(min(anchorsPerLabel*labels, mostAnchors))
	}
}

func (d *Document) isFromDefaultStack(key string) bool {
	o, set := d.origins[key]
	return set && o.isBuiltin() && strings.Contains(o.where, defaultStack)
}

// dropUnusedSeedKeys clears the keys that have no effect in this spec. They then change neither its text nor its ID.
func (s *Spec) dropUnusedSeedKeys() {
	singleTexts := !s.Task.Pair && s.Task.Type == contract.Classification
	if s.Seeds.Anchors == 0 || s.Seeds.PerClass == 0 || !singleTexts {
		s.Seeds.AnchorText = ""
		s.Seeds.AnchorCentre = 0
	}
	if s.Seeds.PerClass == 0 || !singleTexts {
		s.Seeds.ScreenEchoes = false
	}
}

func (c *specChecker) checkAnchorText() {
	if text := c.Spec.Seeds.AnchorText; text != "" && !strings.Contains(text, "{label") {
		c.fail("seeds.anchor_text", "must hold {label} or {label_description}")
	}
}
