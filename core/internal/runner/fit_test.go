package runner

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestTheTypeOfTaskFollowsFromTheSolverAndTheTargets(t *testing.T) {
	both := contract.SolverTraits{Tasks: []contract.TaskType{contract.Classification, contract.Regression}}
	oneClass := contract.SolverTraits{Tasks: []contract.TaskType{contract.OneClass}}
	whole := levelsOf([]float64{3, 1, 3})
	fractions := levelsOf([]float64{0.5, 1})

	check.Equal(t, "whole targets", defaultTaskType(both, whole), contract.Classification)
	check.Equal(t, "fractions", defaultTaskType(both, fractions), contract.Regression)
	check.Equal(t, "a one-class solver", defaultTaskType(oneClass, whole), contract.OneClass)
}

func TestClassificationNeedsTwoClasses(t *testing.T) {
	_, err := labelsFor(contract.Classification, levelsOf([]float64{1, 1}))
	check.Fails(t, err, "it has only one class")
	_, err = labelsFor(contract.Classification, levelsOf([]float64{0.5, 1}))
	check.Fails(t, err, ErrNoClasses.Error())
}

func TestARegressionOnWholeNumbersIsAlsoScoredByItsNearestLevel(t *testing.T) {
	f := &Fitted{Type: contract.Regression}
	for _, value := range []float64{1.25, 2.75, 1.75} {
		f.Predictions = append(f.Predictions, VectorPrediction{Prediction: value, Decision: value})
	}
	f.score([]float64{1, 3, 1}, []float64{1, 2, 3})

	check.Near(t, "accuracy", *f.Accuracy, 2.0/3, 1e-12)
	check.Near(t, "mean squared error", f.Metrics["mse"], (0.0625+0.0625+0.5625)/3, 1e-12)
}
