package numeric

import (
	"encoding/binary"
	"math"
)

// Format is how weights are stored.
type Format int

// The formats. Arithmetic is float32 in the first two. With Int8, each output's weights are rounded to
// 8 bits and each row of input to 16, and their products are summed exactly.
const (
	Float32 Format = iota
	BFloat16
	Int8
)

const panelWidth = 32

func panelsFor(outputs int) int { return (outputs + panelWidth - 1) / panelWidth }

// Weights is a linear layer y = W·x + b, with W packed for multiplication.
//
// W is cut into panels of 32 outputs, each laid out input by input. In BFloat16 a word holds
// output j in its low half and j+16 in its high half, so a shift and a mask widen all 32. In Int8 each
// input in the first half of the inputs lies beside its fellow in the second, and the panel ends with
// its outputs' scales.
type Weights struct {
	outputs, inputs int
	format          Format
	words           []uint32
	bias            []float32
}

// NewWeights returns a layer of zeros.
func NewWeights(outputs, inputs int, format Format) *Weights {
	return newWeights(outputs, inputs, format, large[uint32])
}

func newWeights(outputs, inputs int, format Format, zeros func(int) []uint32) *Weights {
	w := &Weights{outputs: outputs, inputs: inputs, format: format}
	w.words = zeros(panelsFor(outputs) * w.panelWords())
	w.bias = make([]float32, panelsFor(outputs)*panelWidth)
	return w
}

// Dims returns the numbers of outputs and inputs.
func (w *Weights) Dims() (outputs, inputs int) { return w.outputs, w.inputs }

// Bias returns b, for reading or writing.
func (w *Weights) Bias() []float32 { return w.bias[:w.outputs] }

// steps is the number of a panel's inputs, or of their pairs.
func (w *Weights) steps() int {
	if w.format == Int8 {
		return (w.inputs + 1) / 2
	}
	return w.inputs
}

func (w *Weights) panelWords() int {
	return [...]int{Float32: 32 * w.inputs, BFloat16: 16 * w.inputs, Int8: 16*w.steps() + panelWidth}[w.format]
}

func (w *Weights) panel(p int) []uint32 { return w.words[p*w.panelWords():][:w.panelWords()] }

// SetRow stores the weights of one output; each is set once, in order. They are given as little-endian values: bfloat16 for
// that format, and otherwise float32.
func (w *Weights) SetRow(output int, raw []byte) {
	panel, j := w.panel(output/panelWidth), output%panelWidth
	if j == 0 {
		clear(panel) // a new page that is read before it is written costs two faults
	}
	switch w.format {
	case Float32:
		for k := range w.inputs {
			panel[k*32+j] = binary.LittleEndian.Uint32(raw[4*k:])
		}
	case BFloat16:
		for k := range w.inputs {
			panel[k*16+j%16] |= uint32(binary.LittleEndian.Uint16(raw[2*k:])) << (j & 16)
		}
	case Int8:
		var largest uint32 // sizes are in the order of their bits
		for k := range w.inputs {
			largest = max(largest, binary.LittleEndian.Uint32(raw[4*k:])&^(1<<31))
		}
		scale, pairs := max(math.Float32frombits(largest)/127, 0x1p-100), w.steps()
		panel[16*pairs+j] = math.Float32bits(scale)
		for half := range 2 {
			inverse, shift, part := 1/scale, 16*(j%2)+8*half, raw[4*half*pairs:4*min(w.inputs, (half+1)*pairs)]
			for k := range len(part) / 4 {
				// Adding 1.5·2²³ leaves the nearest whole number in the lowest bits.
				whole := math.Float32bits(math.Float32frombits(binary.LittleEndian.Uint32(part[4*k:]))*inverse + 0x1.8p23)
				panel[k*16+j/2] |= whole & 0xff << (shift & 31)
			}
		}
	}
}

// Row copies the weights of one output to dst, which lets a layer double as an embedding table.
func (w *Weights) Row(dst []float32, output int) {
	panel, j, pairs := w.panel(output/panelWidth), output%panelWidth, w.steps()
	for k := range w.inputs {
		switch w.format {
		case Float32:
			dst[k] = math.Float32frombits(panel[k*32+j])
		case BFloat16:
			dst[k] = math.Float32frombits(panel[k*16+j%16] >> (j & 16) << 16)
		case Int8:
			dst[k] = float32(int8(panel[k%pairs*16+j/2]>>(16*(j%2)+8*(k/pairs)))) * math.Float32frombits(panel[16*pairs+j])
		}
	}
}
