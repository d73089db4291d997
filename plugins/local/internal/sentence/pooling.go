package sentence

import (
	"math"
	"path"
	"slices"

	"github.com/langkern/langkern/internal/linalg"
	"github.com/langkern/langkern/plugins/local/internal/modelfile"
)

// Mode is a way of pooling. The values are those of the embedder's option.
type Mode string

// These are the modes that a user may choose. A model's files may name any in [poolings].
const (
	Mean Mode = "mean"
	CLS  Mode = "cls"
	Last Mode = "last"
)

// poolings has a function for each mode. It pools the states from the index first on.
var poolings = map[Mode]func(states [][]float32, first int) []float32{
	CLS:  func(states [][]float32, first int) []float32 { return states[first] },
	Last: func(states [][]float32, _ int) []float32 { return states[len(states)-1] },
	Mean: func(states [][]float32, first int) []float32 {
		return sumDividedBy(states[first:], float32(len(states)-first))
	},
	"mean_sqrt_len_tokens": func(states [][]float32, first int) []float32 {
		return sumDividedBy(states[first:], float32(math.Sqrt(float64(len(states)-first))))
	},
	"max":          poolMax,
	"weightedmean": poolByPosition,
}

func sumDividedBy(states [][]float32, divisor float32) []float32 {
	sum := make([]float32, len(states[0]))
	for _, state := range states {
		linalg.Add(sum, state)
	}
	for j := range sum {
		sum[j] /= divisor
	}
	return sum
}

func poolMax(states [][]float32, first int) []float32 {
	largest := slices.Clone(states[first])
	for _, state := range states[first:] {
		for j, x := range state {
			largest[j] = max(largest[j], x)
		}
	}
	return largest
}

// poolByPosition gives the nth token a weight in proportion to n.
func poolByPosition(states [][]float32, first int) []float32 {
	total := float64((first + 1 + len(states)) * (len(states) - first) / 2)
	mean := make([]float64, len(states[0]))
	for i := first; i < len(states); i++ {
		linalg.AddScaled(mean, float64(i+1)/total, states[i])
	}
	return linalg.ToFloat32(mean)
}

// poolingConfig is a Pooling module's config.json. It has either the names of its modes, or a flag for each.
type poolingConfig struct {
	Modes         modelfile.List[Mode] `json:"pooling_mode"`
	IncludePrompt bool                 `json:"include_prompt"`

	CLS          bool `json:"pooling_mode_cls_token"`
	Max          bool `json:"pooling_mode_max_tokens"`
	Mean         bool `json:"pooling_mode_mean_tokens"`
	MeanSqrt     bool `json:"pooling_mode_mean_sqrt_len_tokens"`
	WeightedMean bool `json:"pooling_mode_weightedmean_tokens"`
	Last         bool `json:"pooling_mode_lasttoken"`
}

func (c poolingConfig) modes() []Mode {
	if len(c.Modes) > 0 {
		return c.Modes
	}
	var modes []Mode
	inOrder := []Mode{CLS, "max", Mean, "mean_sqrt_len_tokens", "weightedmean", Last}
	for i, isSet := range []bool{c.CLS, c.Max, c.Mean, c.MeanSqrt, c.WeightedMean, c.Last} {
		if isSet {
			modes = append(modes, inOrder[i])
		}
	}
	if modes == nil {
		return []Mode{Mean}
	}
	return modes
}

func (h *Head) readPooling(files modelfile.Files, folder string) error {
	config := poolingConfig{IncludePrompt: true}
	if err := files.ReadJSON(path.Join(folder, "config.json"), &config); err != nil {
		return err
	}
	h.ExcludePrompt = !config.IncludePrompt
	for _, mode := range config.modes() {
		if mode == "lasttoken" {
			mode = Last
		}
		if poolings[mode] == nil {
			return modelfile.Unsupported("the pooling %s", mode)
		}
		h.Modes = append(h.Modes, mode)
	}
	return nil
}

// OnlyMode returns the head's mode if the head does nothing else, and a user could have chosen it.
func (h Head) OnlyMode() (mode Mode, ok bool) {
	if len(h.Modes) != 1 || h.ExcludePrompt || len(h.Steps) > 0 {
		return "", false
	}
	return h.Modes[0], slices.Contains([]Mode{Mean, CLS, Last}, h.Modes[0])
}
