package chain

import (
	"slices"

	"github.com/langkern/langkern/core/internal/machine"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/random"
)

// chain is the state of one chain.
type chain struct {
	index int
	// examples is the set D. It begins with the seeds, and only ever grows.
	examples []machine.Example
	// texts has the examples' texts, to find repeats.
	texts textSet
	// learner keeps the fit f to the examples.
	learner Learner
	// current has the place of the current point xₜ among the examples. If there are several, steps use them in turn.
	current []int
	// previousChainFit is the fit that the chain before this one had at the last refresh.
	previousChainFit Fit
	// stepsSinceAccept counts the steps since an example last joined the chain.
	stepsSinceAccept int
}

// newChain starts a chain from the seeds. Chain i starts at a support vector of class i mod M, where M is the
// number of classes. Any further current points are of the classes that follow.
func newChain(config Config, index, currentPoints int) *chain {
	c := &chain{
		index:    index,
		examples: slices.Clone(config.Seeds),
		texts:    textsOf(config.Seeds),
		learner:  config.Learners[index],
	}
	for i := range currentPoints {
		class := (index + i) % config.Classes
		u := random.New(config.Seed, "start", index, i).Float64()
		c.current = append(c.current, c.drawSupportVector(class, u))
	}
	return c
}

// currentPoint returns the place of xₜ among the examples.
func (c *chain) currentPoint(step int) int {
	return c.current[step%len(c.current)]
}

// add accepts the example that the learner tried last, and makes it the current point.
func (c *chain) add(e machine.Example, step int) {
	c.learner.Keep()
	c.current[step%len(c.current)] = len(c.examples)
	c.examples = append(c.examples, e)
	c.texts.add(e.Item)
	c.stepsSinceAccept = 0
}

// drawSupportVector draws one of a class's examples in proportion to α, given a uniform random number u.
// If none of them has any weight, they are all equally likely.
func (c *chain) drawSupportVector(class int, u float64) int {
	fit := c.learner.Fit()
	alphas := make([]float64, len(c.examples))
	equalWeights := make([]float64, len(c.examples))
	for i, e := range c.examples {
		if e.Label == class {
			alphas[i] = fit.Alpha(i)
			equalWeights[i] = 1
		}
	}
	if i := random.Choose(alphas, u); i >= 0 {
		return i
	}
	return random.Choose(equalWeights, u)
}

// supportToShow draws the support vectors that a chain shows its proposer. Each class gives as many as the
// proposer asks for, in proportion to α and without replacement. Misclassified examples are never shown.
//
// They come from the chain's fit at the last refresh, and stay the same until the next. So the candidates between
// two refreshes share their prompt, and can be drawn together.
func (s *sampler) supportToShow(c *chain, step int) []contract.Example {
	perClass := s.Proposer.Traits().Shows
	if perClass == 0 {
		return nil
	}
	nextChain := s.chains[(c.index+1)%len(s.chains)]
	fit := nextChain.previousChainFit
	examples := c.examples[:fit.Stats().Examples]

	alphasByClass := make([][]float64, s.Classes)
	for class := range alphasByClass {
		alphasByClass[class] = make([]float64, len(examples))
	}
	for i, e := range examples {
		if !s.Classification || fit.Predict(e.Point).Label == e.Label {
			alphasByClass[e.Label][i] = fit.Alpha(i)
		}
	}

	var shown []contract.Example
	rng := random.New(s.Seed, "support", c.index, step/s.Refresh)
	for range perClass {
		for class, alphas := range alphasByClass {
			if i := random.Choose(alphas, rng.Float64()); i >= 0 {
				shown = append(shown, contract.Example{Item: examples[i].Item, Label: class})
				alphas[i] = 0
			}
		}
	}
	return shown
}
