package linalg

// A product of two matrices that are both computed, such as a Gram matrix or attention, packs one of them as the
// weights of a short-lived layer. Such a layer is in Float32, and has no bias.

import "slices"

// reshape changes a short-lived layer's shape, reusing memory where it can. Its weights are then unspecified.
func (l *Linear) reshape(outputs, inputs int) {
	l.outputs, l.inputs = outputs, inputs
	words := panelsFor(outputs) * l.panelWords()
	l.packed = slices.Grow(l.packed[:0], words)[:words]
	if padded := panelsFor(outputs) * panelWidth; padded > len(l.bias) {
		l.bias = make([]float32, padded)
	}
}

// setRows stores the weights of all of a layer's outputs. row returns those of one.
func (k *kernels) setRows(l *Linear, row func(output int) []float32) {
	for first := 0; first < l.outputs; first += lanes {
		var rows [lanes][]float32
		for i := range rows {
			// After the last output, the panel has padding that may hold anything.
			rows[i] = row(min(first+i, l.outputs-1))[:l.inputs]
		}
		k.transpose(asFloats(l.panel(first / panelWidth))[first%panelWidth:], rows)
	}
}

// applyPart multiplies one tile of rows by a part of the layer, and resizes dst for the result. That part has the
// outputs from first, which must begin a panel, up to end. Its inputs begin at firstInput, one for each column of x.
func (l *Linear) applyPart(k *kernels, dst, x *Matrix, first, end, firstInput int) {
	dst.Resize(x.rows, end-first)
	args := tileArgs{x: x.data, xStride: x.stride, dstStride: dst.stride, rows: x.rows, steps: x.cols, bias: l.bias}
	for output := first; output < end; output += panelWidth {
		args.dst = dst.data[output-first:]
		args.panel = l.panel(output / panelWidth)[firstInput*panelWidth:]
		args.prefetch = args.panel
		k.tile(&args)
	}
}
