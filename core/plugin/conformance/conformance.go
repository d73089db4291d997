// Package conformance checks that a component keeps the promises of its kind and its traits.
// `langkern plugins check` runs it, and so does plugintest in a Go test.
package conformance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langkern/langkern/core/plugin"
)

// Component is an open component of any kind, as the core sees it.
type Component interface {
	plugin.Generator
	plugin.Scorer
	plugin.Embedder
	plugin.Fitter
	plugin.Proposer
	plugin.Mapper
	plugin.Stationary
	plugin.FeatureSolver
	plugin.VarianceSolver
}

// Opener opens and loads the component afresh, with a fitted state or none. A proposer's task must
// have two labels and single texts.
type Opener func(ctx context.Context, state []byte) (Component, error)

// Result is one promise, and how it was broken, if it was.
type Result struct {
	Promise string
	Err     error
}

// subject is the component under test. Its helpers end a check by panicking with a failure.
type subject struct {
	Component
	ctx  context.Context
	open Opener
}

type failure struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*max(1, math.Abs(a), math.Abs(b))
}

// promise is a check that applies to components with some traits.
type promise struct {
	name    string
	applies func(plugin.Traits) bool
	check   func(subject)
}

func always(plugin.Traits) bool { return true }

// Check returns a result for each promise that applies.
func Check(ctx context.Context, kind plugin.Kind, open Opener) (out []Result) {
	s := subject{ctx: ctx, open: open}
	try := func(name string, check func()) {
		out = append(out, Result{Promise: name})
		defer func() {
			r := recover()
			if f, ok := r.(failure); ok {
				out[len(out)-1].Err = f.error
			} else if r != nil {
				panic(r)
			}
		}()
		check()
	}
	try("opens, and is fitted if it asks to be", func() {
		if s.Component = must(open(ctx, nil)); s.Traits().Fits {
			s.Component = must(open(ctx, must(s.Fit(ctx, s.points()))))
		}
		expect(kind != plugin.KindModel || s.Traits().Generates || s.Traits().Scores, "a model must generate or score")
	})
	promises := map[plugin.Kind][]promise{
		plugin.KindModel: modelPromises, plugin.KindEmbedder: embedderPromises, plugin.KindProposer: proposerPromises,
		plugin.KindKernel: kernelPromises, plugin.KindSolver: solverPromises,
	}
	for _, p := range promises[kind] {
		if out[0].Err == nil && p.applies(s.Traits()) {
			try(p.name, func() { p.check(s) })
		}
	}
	return out
}

var texts = []string{
	"A warm and funny film.", "The parcel has not arrived yet", "Crème brûlée, 映画 🎬", "It costs {price} <b>today</b>",
	"Nobody liked the very long ending, and some left early.", "The card does not work",
}

// points are texts with small vectors. The last repeats the first.
func (s subject) points() (out []plugin.Point) {
	for i := range 12 {
		p := plugin.Point{Item: plugin.Item{Text: fmt.Sprint(texts[i%len(texts)], " ", i)}}
		if s.Traits().Reads == plugin.ReadsPairs {
			p.Text2 = texts[(i*i+1)%len(texts)]
		}
		for j := range 4 {
			p.Vector = append(p.Vector, float32(math.Sin(float64((i+1)*(i+j+2)))))
		}
		out = append(out, p)
	}
	return append(out, out[0])
}

// batched respects the component's limit on a batch.
func batched[In, Out any](s subject, call func(context.Context, []In) ([]Out, error), batch []In) (out []Out) {
	for part := range slices.Chunk(batch, cmp.Or(s.Traits().Batch, len(batch))) {
		out = append(out, must(call(s.ctx, part))...)
	}
	return out
}
