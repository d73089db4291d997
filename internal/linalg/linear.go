package linalg

import (
	"encoding/binary"
	"math"
)

// Format is how a [Linear] stores its weights.
type Format int

const (
	// Float32 stores each weight in 32 bits.
	Float32 Format = iota
	// BFloat16 stores the high 16 bits of each weight. The arithmetic is still float32.
	BFloat16
	// Int8 rounds each output's weights to 8 bits and each row of input to 16. Their products are summed exactly.
	Int8
	// W8A8 rounds both the weights and the inputs to 8 bits, as w8a8.go describes.
	W8A8

	// formats is the number of formats.
	formats
)

const (
	// panelWidth is the number of outputs that a kernel computes together.
	panelWidth = 32
	// halfWidth is the number of 32-bit words that hold 16 bits for each of those outputs.
	halfWidth = panelWidth / 2
)

// panelsFor returns the number of panels that hold so many outputs.
func panelsFor(outputs int) int { return ceilDiv(outputs, panelWidth) }

// Linear is a layer y = W·x + b, with W packed in the order in which the kernels read it.
//
// W is cut into panels of 32 outputs. A panel is a sequence of steps, and step k holds the weights of input k for all
// 32 outputs, in 32-bit words:
//
//	Float32   32 words. Word j is output j.
//	BFloat16  16 words. Word j has output j in its low half and output j+16 in its high half, so one shift and one
//	          mask convert all 32 to float32.
//	Int8      16 words, for two inputs: k and k+steps. Bytes 2j and 2j+1 are their weights for output j.
//	          After the last step, the panel has one float32 scale for each output.
//	W8A8      32 words, for four inputs: 4k to 4k+3. Word j has their weights for output j, plus weightOffset.
//	          The inputs are padded to whole blocks, and the scales follow as in Int8.
type Linear struct {
	outputs, inputs int
	format          Format
	// packed holds the panels, one after another.
	packed []uint32
	// bias is padded to a whole number of panels.
	bias []float32
	// rowBuffer is the working memory of [Linear.SetRow].
	rowBuffer []float32
}

// NewLinear returns a layer of zeros.
func NewLinear(outputs, inputs int, format Format) *Linear {
	l := &Linear{outputs: outputs, inputs: inputs, format: format}
	l.packed = makeLarge[uint32](panelsFor(outputs) * l.panelWords())
	l.bias = make([]float32, panelsFor(outputs)*panelWidth)
	return l
}

// Outputs returns the number of outputs, which is the number of rows of W.
func (l *Linear) Outputs() int { return l.outputs }

// Format returns how the weights are stored.
func (l *Linear) Format() Format { return l.format }

// Bias returns b, for reading or writing.
func (l *Linear) Bias() []float32 { return l.bias[:l.outputs] }

// steps returns the number of steps in a panel.
func (l *Linear) steps() int {
	switch l.format {
	case Int8:
		return (l.inputs + 1) / 2
	case W8A8:
		return blocksFor(l.inputs) * blockSteps
	default:
		return l.inputs
	}
}

// panelWords returns the size of a panel, in 32-bit words.
func (l *Linear) panelWords() int {
	switch l.format {
	case Float32:
		return panelWidth * l.inputs
	case BFloat16:
		return halfWidth * l.inputs
	case Int8:
		return halfWidth*l.steps() + panelWidth
	default:
		return panelWidth*l.steps() + panelWidth
	}
}

func (l *Linear) panel(p int) []uint32 {
	size := l.panelWords()
	return l.packed[p*size:][:size]
}

// SetRow stores the weights of one output. Each output must be set once, in order. raw holds little-endian values,
// which are bfloat16 if the layer has that format, and otherwise float32.
func (l *Linear) SetRow(output int, raw []byte) {
	panel := l.panel(output / panelWidth)
	j := output % panelWidth
	if j == 0 {
		// The panel is zero already. But a new page that is read before it is written costs two page faults.
		clear(panel)
	}

	switch l.format {
	case Float32:
		for k := range l.inputs {
			panel[k*panelWidth+j] = binary.LittleEndian.Uint32(raw[4*k:])
		}
	case BFloat16:
		shift := j & 16 // 0 for the low half of a word, 16 for the high half
		for k := range l.inputs {
			panel[k*halfWidth+j%halfWidth] |= uint32(binary.LittleEndian.Uint16(raw[2*k:])) << shift
		}
	case Int8:
		l.setRowInt8(panel, j, raw)
	case W8A8:
		l.setRowW8A8(panel, j, raw)
	}
}

// setRowInt8 rounds float32 weights to whole multiples of max|w|/127, and stores them as output j of a panel.
func (l *Linear) setRowInt8(panel []uint32, j int, raw []byte) {
	// Without their signs, floats are in the same order as their bits.
	const signBit = 1 << 31
	var maxAbs uint32
	for k := range l.inputs {
		maxAbs = max(maxAbs, binary.LittleEndian.Uint32(raw[4*k:])&^signBit)
	}
	// The lower limit keeps a row of zeros from being divided by 0.
	scale := max(math.Float32frombits(maxAbs)/127, 0x1p-100)
	steps := l.steps()
	panel[halfWidth*steps+j] = math.Float32bits(scale)

	inverse := 1 / scale
	for half := range 2 {
		weights := raw[4*half*steps : 4*min(l.inputs, (half+1)*steps)]
		shift := int8Shift(j, half)
		for k := range len(weights) / 4 {
			weight := math.Float32frombits(binary.LittleEndian.Uint32(weights[4*k:]))
			// Adding 1.5·2²³ leaves the nearest whole number in the lowest bits.
			rounded := math.Float32bits(weight*inverse + 0x1.8p23)
			// The mask on the shift changes nothing, but saves the compiler a range check.
			panel[k*halfWidth+j/2] |= (rounded & 0xff) << (shift & 31)
		}
	}
}

// int8Shift returns the place in its word, in bits, of output j's weight for an input in the given half of the inputs.
func int8Shift(j, half int) int { return 16*(j%2) + 8*half }

// Row copies the weights of one output to dst, which lets a layer serve as an embedding table.
func (l *Linear) Row(dst []float32, output int) {
	panel := l.panel(output / panelWidth)
	j := output % panelWidth

	switch l.format {
	case Float32:
		for k := range l.inputs {
			dst[k] = math.Float32frombits(panel[k*panelWidth+j])
		}
	case BFloat16:
		shift := j & 16
		for k := range l.inputs {
			bits := panel[k*halfWidth+j%halfWidth] >> shift
			dst[k] = math.Float32frombits(bits << 16)
		}
	case Int8:
		steps := l.steps()
		scale := math.Float32frombits(panel[halfWidth*steps+j])
		for k := range l.inputs {
			half, step := k/steps, k%steps
			weight := int8(panel[step*halfWidth+j/2] >> int8Shift(j, half))
			dst[k] = float32(weight) * scale
		}
	case W8A8:
		l.rowW8A8(dst, panel, j)
	}
}
