// Package conformance checks that a component keeps the promises of its kind and of its traits.
// `langkern plugins check` runs these checks, and so does plugintest in a Go test.
//
// This file runs the checks. The promises of each kind are in a file of their own, of which kernel.go is the best to
// read first.
package conformance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/internal/contract"
)

// Opener opens and loads a new instance of the component, with a fitted state or with nil. The instance has the
// methods of its kind, and a method Traits that returns the traits of that kind. A proposer or a judge must be opened
// for a task of single texts with two labels.
type Opener func(ctx context.Context, state []byte) (any, error)

// Result says whether a component kept one promise. Err is nil if it did.
type Result struct {
	Promise string
	Err     error
}

// promise is one thing that a component must do, if its traits make the promise apply.
type promise struct {
	name    string
	applies bool
	// check returns an error that says how the promise was broken.
	check func(context.Context) error
}

// Check returns a result for each promise that applies to a component. The first result is for opening it. If that
// fails, there are no others.
func Check(ctx context.Context, kind contract.Kind, open Opener) []Result {
	promises, err := promisesOf(ctx, kind, open)
	results := []Result{{Promise: "opens, and is fitted if it asks to be", Err: err}}
	for _, p := range promises {
		if p.applies {
			results = append(results, Result{Promise: p.name, Err: p.check(ctx)})
		}
	}
	return results
}

// promisesOf opens the component, and returns the promises of its kind.
func promisesOf(ctx context.Context, kind contract.Kind, open Opener) ([]promise, error) {
	switch kind {
	case contract.KindModel:
		return modelPromises(ctx, open)
	case contract.KindEmbedder:
		return embedderPromises(ctx, open)
	case contract.KindProposer:
		return proposerPromises(ctx, open)
	case contract.KindJudge:
		return judgePromises(ctx, open)
	case contract.KindKernel:
		return kernelPromises(ctx, open)
	case contract.KindSolver:
		return solverPromises(ctx, open)
	}
	return nil, fmt.Errorf("%q is not a kind of component", kind)
}

// as returns an instance as the interface I, which its kind or its traits say that it implements.
func as[I any](instance any) (I, error) {
	typed, ok := instance.(I)
	if !ok {
		return typed, fmt.Errorf("%T lacks a method that its kind or its traits call for", instance)
	}
	return typed, nil
}

// openAs opens a new instance of the component as the interface I.
func openAs[I any](ctx context.Context, open Opener, state []byte) (I, error) {
	instance, err := open(ctx, state)
	if err != nil {
		var none I
		return none, err
	}
	return as[I](instance)
}

// openFitted fits an instance to the points, and opens a new instance with the resulting state.
func openFitted[I any](ctx context.Context, open Opener, unfitted I, points []contract.Point) (I, error) {
	fitter, err := as[contract.Fitter](unfitted)
	if err != nil {
		return unfitted, err
	}
	state, err := fitter.Fit(ctx, points)
	if err != nil {
		return unfitted, err
	}
	return openAs[I](ctx, open, state)
}

// inBatches makes a call on at most limit requests at a time. A limit of 0 means all at once.
func inBatches[In, Out any](
	ctx context.Context, limit int, call func(context.Context, []In) ([]Out, error), requests []In,
) ([]Out, error) {
	var replies []Out
	for batch := range slices.Chunk(requests, cmp.Or(limit, len(requests))) {
		more, err := call(ctx, batch)
		if err != nil {
			return nil, err
		}
		replies = append(replies, more...)
	}
	return replies, nil
}

// near reports whether two numbers agree. The tolerance is absolute for numbers below 1, and relative above.
func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*max(1, math.Abs(a), math.Abs(b))
}

// sampleTexts include accents, other scripts, braces and markup, which a careless component trips over.
var sampleTexts = []string{
	"A warm and funny film.",
	"The parcel has not arrived yet",
	"Crème brûlée, 映画 🎬",
	"It costs {price} <b>today</b>",
	"Nobody liked the very long ending, and some left early.",
	"The card does not work",
}

// sampleWidth is the length of the vectors of [samplePoints].
const sampleWidth = 4

// samplePoints returns twelve different points, and then the first again. Each has one text, or a pair of them.
func samplePoints(pairs bool) []contract.Point {
	points := make([]contract.Point, 12)
	for i := range points {
		points[i].Text = fmt.Sprint(sampleTexts[i%len(sampleTexts)], " ", i)
		if pairs {
			points[i].Text2 = sampleTexts[(i*i+1)%len(sampleTexts)]
		}
		points[i].Vector = make([]float32, sampleWidth)
		for j := range sampleWidth {
			points[i].Vector[j] = float32(math.Sin(float64((i + 1) * (i + j + 2))))
		}
	}
	return append(points, points[0])
}
