package numeric

import (
	"encoding/binary"
	"math"
)

// Format is how weights are stored.
type Format int

// The formats. Arithmetic is float32 in both.
const (
	Float32 Format = iota
	BFloat16
)

// Size returns the bytes that one value takes.
func (f Format) Size() int {
	if f == BFloat16 {
		return 2
	}
	return 4
}

const (
	panelWidth = 32
	// blockBytes bounds the inputs that meet a panel before the next does, to stay in a core's cache.
	blockBytes = 384 << 10
)

func panelsFor(outputs int) int { return (outputs + panelWidth - 1) / panelWidth }

// Weights is a linear layer y = W·x + b, with W packed for multiplication.
//
// W is cut into panels of 32 outputs, each laid out input by input. In BFloat16 a word holds
// output j in its low half and j+16 in its high half, so a shift and a mask widen all 32.
type Weights struct {
	outputs, inputs int
	format          Format
	words           []uint32
	bias            []float32
}

// NewWeights returns a layer of zeros.
func NewWeights(outputs, inputs int, format Format) *Weights {
	w := &Weights{outputs: outputs, inputs: inputs, format: format}
	w.words = make([]uint32, panelsFor(outputs)*w.panelWords())
	w.bias = make([]float32, panelsFor(outputs)*panelWidth)
	return w
}

// Dims returns the numbers of outputs and inputs.
func (w *Weights) Dims() (outputs, inputs int) { return w.outputs, w.inputs }

// Bias returns b, for reading or writing.
func (w *Weights) Bias() []float32 { return w.bias[:w.outputs] }

func (w *Weights) panelWords() int { return w.inputs * panelWidth * w.format.Size() / 4 }

func (w *Weights) panel(p int) []uint32 { return w.words[p*w.panelWords():][:w.panelWords()] }

// SetRow stores the weights of one output, given as little-endian values in the layer's format.
func (w *Weights) SetRow(output int, raw []byte) {
	panel, j := w.panel(output/panelWidth), output%panelWidth
	if w.format == Float32 {
		for k := range w.inputs {
			panel[k*32+j] = binary.LittleEndian.Uint32(raw[4*k:])
		}
		return
	}
	shift := 16 * (j / 16)
	for k := range w.inputs {
		word := &panel[k*16+j%16]
		*word = *word&^(0xffff<<shift) | uint32(binary.LittleEndian.Uint16(raw[2*k:]))<<shift
	}
}

// Row copies the weights of one output to dst, which lets a layer double as an embedding table.
func (w *Weights) Row(dst []float32, output int) {
	panel, j := w.panel(output/panelWidth), output%panelWidth
	for k := range w.inputs {
		if w.format == Float32 {
			dst[k] = math.Float32frombits(panel[k*32+j])
		} else {
			dst[k] = math.Float32frombits(panel[k*16+j%16] >> (16 * (j / 16)) << 16)
		}
	}
}

// tileArgs describes a few rows of input meeting one panel.
type tileArgs struct {
	dst, x             []float32
	dstStride, xStride int
	rows, inputs       int
	format             Format
	panel              []uint32
	bias               []float32
	// ahead is a part of the next panel, worth fetching from memory meanwhile.
	ahead []uint32
}

// Apply sets each row of dst to the layer's output for that row of x, on all cores. It resizes dst.
func (w *Weights) Apply(dst, x *Matrix) { w.apply(&active, dst, x) }

func (w *Weights) apply(k *kernels, dst, x *Matrix) {
	if x.cols != w.inputs || dst == x {
		panic("numeric: Apply needs one column of x for each input, and a separate dst")
	}
	dst.Resize(x.rows, w.outputs)
	if x.rows == 0 {
		return
	}
	const panelsPerTask = 4
	panels := panelsFor(w.outputs)
	tasks := (panels + panelsPerTask - 1) / panelsPerTask
	tiles := (x.rows + k.tileRows - 1) / k.tileRows
	tilesPerBlock := max(4, blockBytes/(4*w.inputs*k.tileRows))
	blocks := (tiles + tilesPerBlock - 1) / tilesPerBlock

	Parallel(blocks*tasks, func(i int) {
		block, task := i/tasks, i%tasks
		firstTile, endTile := block*tiles/blocks, (block+1)*tiles/blocks
		t := tileArgs{dstStride: dst.stride, xStride: x.stride, inputs: w.inputs, format: w.format}
		for p := task * panelsPerTask; p < min(panels, (task+1)*panelsPerTask); p++ {
			t.panel, t.bias = w.panel(p), w.bias[p*panelWidth:]
			next := w.panel(min(p+1, panels-1))
			for tile := firstTile; tile < endTile; tile++ {
				// Rows are spread evenly, because a tile of one or two rows runs far below peak.
				row := tile * x.rows / tiles
				t.rows = (tile+1)*x.rows/tiles - row
				t.dst, t.x = dst.data[row*dst.stride+p*panelWidth:], x.data[row*x.stride:]
				t.ahead = next[min(tile-firstTile, 3)*(len(next)/4):]
				k.tile(&t)
			}
		}
	})
}
