package numeric

import "math"

// blockBytes bounds the inputs that meet a panel before the next does, to stay in a core's cache.
const blockBytes = 320 << 10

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

// Apply sets each row of dst to the layer's output for that row of x. It resizes dst.
func (w *Weights) Apply(team *Team, dst, x *Matrix) { w.apply(&active, team, dst, x) }

func (w *Weights) apply(k *kernels, team *Team, dst, x *Matrix) {
	if x.cols != w.inputs || dst == x {
		panic("numeric: Apply needs one column of x for each input, and a separate dst")
	}
	if dst.Resize(x.rows, w.outputs); w.format == Int8 {
		x = x.round(k, team)
	}
	panels := panelsFor(w.outputs)
	tiles := (x.rows + k.tileRows - 1) / k.tileRows
	tilesPerBlock := max(4, blockBytes/(4*w.steps()*k.tileRows))
	blocks := (tiles + tilesPerBlock - 1) / tilesPerBlock

	team.Each(blocks*panels, func(i int) {
		block, p := i/panels, i%panels
		firstTile, endTile := block*tiles/blocks, (block+1)*tiles/blocks
		t := tileArgs{dstStride: dst.stride, xStride: x.stride, inputs: w.steps(), format: w.format, panel: w.panel(p), bias: w.bias[p*panelWidth:]}
		next := w.panel((p + 1) % panels)
		for tile := firstTile; tile < endTile; tile++ {
			// Rows are spread evenly, because a tile of one or two rows runs far below peak.
			row := tile * x.rows / tiles
			t.rows = (tile+1)*x.rows/tiles - row
			t.dst, t.x = dst.data[row*dst.stride+p*panelWidth:], x.data[row*x.stride:]
			t.ahead = next[min(tile-firstTile, 3)*(len(next)/4):]
			k.tile(&t)
		}
	})
}

// round returns the rows as pairs of int16, each row followed by its scale. A row is scaled to the
// length 32,000, so no value overflows, and nor does its product with int8 weights of up to 250,000 inputs.
func (m *Matrix) round(k *kernels, team *Team) *Matrix {
	if m.rounded == nil {
		m.rounded = &Matrix{}
	}
	pairs := (m.cols + 1) / 2
	m.rounded.Resize(m.rows, pairs+1)
	team.Each(m.rows, func(r int) {
		scale := max(float32(math.Sqrt(float64(k.squares(m.Row(r)))))/32000, 0x1p-60)
		// With an odd number of columns, the last pair's second is padding, and meets a weight of 0.
		k.pair(m.rounded.Row(r)[:pairs], m.Row(r), m.data[r*m.stride+pairs:], 1/scale, 0)
		m.rounded.Row(r)[pairs] = scale
	})
	return m.rounded
}
