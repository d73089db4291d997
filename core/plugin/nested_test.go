package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/core/plugin/plugintest"
	"github.com/langkern/langkern/internal/catalog"
	"github.com/langkern/langkern/internal/check"
)

type wrapperOptions struct {
	Kernel   plugin.NestedKernel   `json:"kernel"`
	Proposer plugin.NestedProposer `json:"proposer,omitempty"`
}

// openWrapper returns its nested kernel as it is.
func openWrapper(ctx context.Context, env plugin.Env, o wrapperOptions) (plugin.Kernel, error) {
	if o.Proposer != nil {
		if _, err := o.Proposer.Open(ctx, env.Core, "proposer"); err != nil {
			return nil, err
		}
	}
	return o.Kernel.Open(ctx, env.Core, "kernel", env.State)
}

type pickyOptions struct {
	Width int `json:"width"`
}

// openPicky refuses an odd width, and any fitted state.
func openPicky(_ context.Context, env plugin.Env, o pickyOptions) (plugin.Kernel, error) {
	if o.Width%2 != 0 {
		return nil, plugin.Invalid("width", "must be even")
	}
	if len(env.State) > 0 {
		return nil, fmt.Errorf("it was given the state %s", env.State)
	}
	return plugin.KernelFunc(nil), nil
}

var wrapper = plugin.NewKernel("wrapper", "",
	wrapperOptions{Kernel: plugin.NestedKernel{"plugin": "power", "power": 3}}, openWrapper)

func wrapperHarness(t *testing.T) *plugintest.Harness {
	picky := plugin.NewKernel("picky", "", pickyOptions{Width: 4}, openPicky)
	return plugintest.New(t, append(exampleComponents(), wrapper, picky)...)
}

func TestANestedKernelIsOpenedWithItsOptions(t *testing.T) {
	kernel := wrapperHarness(t).Kernel("wrapper", "{}", plugin.Env{})
	block := plugin.Block{Rows: []plugin.Point{{Vector: []float32{2}}}, Triangle: true}
	expect(t, "(2·2)³", check.Must(kernel.Gram(t.Context(), block))(t), [][]float64{{64}})
}

func TestANestedKernelReplacesTheDefaultAndGetsItsOwnDefaults(t *testing.T) {
	kernel := wrapperHarness(t).Kernel("wrapper", `{"kernel": {"plugin": "picky"}}`, plugin.Env{})
	expect(t, "the options", string(kernel.Options()), `{"kernel":{"plugin":"picky","width":4}}`)
}

func TestAnErrorInANestedOptionHasItsWholePath(t *testing.T) {
	const options = `{"kernel": {"plugin": "wrapper", "kernel": {"plugin": "picky", "width": 3}}}`
	err := wrapperHarness(t).Try(plugin.KindKernel, "wrapper", options, plugin.Env{})
	expect(t, "the error", err, &plugin.OptionError{Option: "kernel.kernel.width", Message: "must be even"})
}

func TestANestedKernelIsGivenItsState(t *testing.T) {
	env := plugin.Env{State: []byte("fitted")}
	err := wrapperHarness(t).Try(plugin.KindKernel, "wrapper", `{"kernel": {"plugin": "picky"}}`, env)
	check.Fails(t, err, "it was given the state fitted")
}

func TestANestedProposerIsLookedForAmongProposers(t *testing.T) {
	harness := wrapperHarness(t)
	check.OK(t, harness.Try(plugin.KindKernel, "wrapper", `{"proposer": {"plugin": "word-swap"}}`, plugin.Env{}))
	err := harness.Try(plugin.KindKernel, "wrapper", `{"proposer": {"plugin": "power"}}`, plugin.Env{})
	check.Fails(t, err, `no proposer named "power"`)
}

func TestTheSchemaOfANestedOptionNamesItsKind(t *testing.T) {
	description := check.Must(catalog.Entry(wrapper).Describe())(t)
	var schema struct {
		Properties map[string]struct {
			Comment  string `json:"$comment"`
			Required []string
		}
	}
	check.OK(t, json.Unmarshal(description.Schema, &schema))
	for _, kind := range []string{"kernel", "proposer"} {
		expect(t, "the comment", schema.Properties[kind].Comment, kind)
		expect(t, "what is required", schema.Properties[kind].Required, []string{"plugin"})
	}
}
