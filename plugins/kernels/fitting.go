package kernels

// This file opens a kernel on vectors, and has the form that any kernel takes until it has been fitted.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/langkern/langkern/core/plugin"
)

// vectorOptions is the options of a kernel on vectors.
type vectorOptions interface {
	// kernel returns the kernel with these options. It gives right values only if no option is still a rule.
	kernel() plugin.Kernel
}

// ruleOptions is the vectorOptions of a kernel that has a [parameter].
type ruleOptions interface {
	// needsFit reports whether any parameter is still a rule.
	needsFit() bool
	// fit returns the options with every rule replaced by its value. As JSON, they are the kernel's fitted state.
	fit(points []plugin.Point) vectorOptions
}

func newVectorKernel[O vectorOptions](name, summary string, defaults O) plugin.Component {
	return plugin.NewKernel(name, summary, defaults, openVectorKernel[O])
}

func openVectorKernel[O vectorOptions](_ context.Context, env plugin.Env, options O) (plugin.Kernel, error) {
	if len(env.State) > 0 {
		if err := decodeState(env.State, &options); err != nil {
			return nil, err
		}
	}
	kernel := options.kernel()
	rules, hasRules := any(options).(ruleOptions)
	if !hasRules || !rules.needsFit() {
		return kernel, nil
	}

	_, isStationary := kernel.(plugin.Stationary)
	return unfitted{
		traits: plugin.KernelTraits{Fits: true, Stationary: isStationary},
		fit: func(_ context.Context, points []plugin.Point) (any, error) {
			if err := checkLengths(points); err != nil {
				return nil, err
			}
			return rules.fit(points), nil
		},
	}, nil
}

func decodeState(state []byte, into any) error {
	if err := json.Unmarshal(state, into); err != nil {
		return fmt.Errorf("fitted state: %w", err)
	}
	return nil
}

// unfitted is a kernel that can only be fitted.
type unfitted struct {
	// traits are those that the core needs to know before fitting.
	traits plugin.KernelTraits
	// fit returns the state as a value to encode as JSON. It gets at least one point.
	fit func(context.Context, []plugin.Point) (state any, err error)
}

func (u unfitted) Traits() plugin.KernelTraits { return u.traits }

func (unfitted) Gram(context.Context, plugin.Block) ([][]float64, error) {
	return nil, errors.New("the kernel must be fitted first")
}

func (u unfitted) Fit(ctx context.Context, points []plugin.Point) ([]byte, error) {
	if len(points) == 0 {
		return nil, errors.New("there are no points to fit the kernel to")
	}
	state, err := u.fit(ctx, points)
	if err != nil {
		return nil, err
	}
	return json.Marshal(state)
}

// fitNested returns the fitted state of a nested kernel, or nil if it has nothing to fit.
func fitNested(ctx context.Context, kernel plugin.RemoteKernel, points []plugin.Point) ([]byte, error) {
	if !kernel.Traits().Fits {
		return nil, nil
	}
	return kernel.Fit(ctx, points)
}
