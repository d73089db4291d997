package sentence

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
	"github.com/langkern/langkern/plugins/local/internal/nn"
)

// denseConfig is a Dense module's config.json.
type denseConfig struct {
	Inputs     int    `json:"in_features"`
	Outputs    int    `json:"out_features"`
	Activation string `json:"activation_function"`
	Residual   bool   `json:"use_residual"`
	InputName  string `json:"module_input_name"`
	OutputName string `json:"module_output_name"`
}

// activations has a function for each class of torch.nn that is supported.
var activations = map[string]func(float64) float64{
	"Identity": func(x float64) float64 { return x },
	"Tanh":     math.Tanh,
	"ReLU":     func(x float64) float64 { return max(0, x) },
	"GELU":     func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
}

func (h *Head) readDense(files modelfile.Files, folder string) error {
	const pooled = "sentence_embedding"
	config := denseConfig{Activation: "torch.nn.Tanh"}
	if err := files.ReadJSON(path.Join(folder, "config.json"), &config); err != nil {
		return err
	}
	activation := activations[config.Activation[strings.LastIndex(config.Activation, ".")+1:]]
	if activation == nil || !strings.HasPrefix(config.Activation, "torch.") {
		return modelfile.Unsupported("the activation %s in %s", config.Activation, folder)
	}
	if config.Residual || cmp.Or(config.InputName, pooled) != pooled || cmp.Or(config.OutputName, pooled) != pooled {
		return modelfile.Unsupported("the residual, input or output of %s", folder)
	}
	if min(config.Inputs, config.Outputs) < 1 {
		return fmt.Errorf("%s/config.json lacks one of the layer's sizes", folder)
	}

	c := nn.OpenCheckpoint(files, folder, nn.Float32)
	layer := c.Linear("linear", config.Outputs, config.Inputs)
	if err := c.Fill(); err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	h.Steps = append(h.Steps, func(vector []float32) []float32 {
		if len(vector) != config.Inputs {
			return nil // [Head.Check] reports this when the model is loaded.
		}
		var in, out linalg.Matrix
		in.Resize(1, config.Inputs)
		copy(in.Row(0), vector)
		layer.Apply(nil, &out, &in)
		result := slices.Clone(out.Row(0))
		for j, x := range result {
			result[j] = float32(activation(float64(x)))
		}
		return result
	})
	return nil
}

// Check returns an error unless each dense layer takes vectors of the length that it is given.
func (h Head) Check(hiddenSize int) error {
	if len(h.Apply([][]float32{make([]float32, hiddenSize)}, 0)) == 0 {
		return fmt.Errorf("the sizes in modules.json's Dense layers do not fit states of length %d", hiddenSize)
	}
	return nil
}
