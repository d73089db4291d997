package machine

import "github.com/langkern/langkern/internal/contract"

// Scheme says which problems a task is reduced to, and how their decision values combine into one prediction.
//
// A regression, a one-class task and a task with two classes are each a single problem. With more classes,
// one-vs-rest has a problem for each class, and one-vs-one has a problem for each pair of classes.
type Scheme struct {
	Type     contract.TaskType `json:"type"`
	Classes  int               `json:"classes"`
	OneVsOne bool              `json:"one_vs_one,omitempty"`
	// Values are the levels of a regression: the target that each label stands for.
	Values []float64 `json:"values,omitempty"`
}

// binaryProblem names the class whose target is +1, and the class whose target is −1.
type binaryProblem struct{ positive, negative int }

// allOthers, as a binaryProblem's negative class, stands for every class but the positive one.
const allOthers = -1

// sign returns a class's target y, which is +1 or −1. It returns 0 for a class that is not in the problem.
func (b binaryProblem) sign(label int) float64 {
	switch {
	case label == b.positive:
		return 1
	case label == b.negative || b.negative == allOthers:
		return -1
	}
	return 0
}

func (b binaryProblem) includes(label int) bool { return b.sign(label) != 0 }

// binaryProblems lists the task's problems. Every list of expansions or decision values is in this order, which
// for one-vs-one is 1 vs 0, 2 vs 0, 2 vs 1, and so on. A task that is not a classification gets one problem,
// which includes every example.
func (s Scheme) binaryProblems() []binaryProblem {
	if s.Type != contract.Classification {
		return []binaryProblem{{0, allOthers}}
	}
	problems := make([]binaryProblem, 0, s.problemCount())
	for positive := range s.Classes {
		if s.oneVsRest() {
			problems = append(problems, binaryProblem{positive, allOthers})
			continue
		}
		for negative := range positive {
			problems = append(problems, binaryProblem{positive, negative})
		}
	}
	return problems
}

// problemCount returns the length of binaryProblems, without making the list.
func (s Scheme) problemCount() int {
	switch {
	case s.Type != contract.Classification:
		return 1
	case s.oneVsRest():
		return s.Classes
	}
	return s.Classes * (s.Classes - 1) / 2
}

func (s Scheme) oneVsRest() bool { return s.Classes > 2 && !s.OneVsOne }

func (s Scheme) regressionTarget(e Example) float64 {
	if e.Value != nil {
		return *e.Value
	}
	return s.Values[e.Label]
}
