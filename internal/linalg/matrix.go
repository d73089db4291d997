package linalg

// Matrix is a row-major float32 matrix. Its rows are padded so that kernels can write whole panels.
// The zero value is an empty matrix, ready for [Matrix.Resize].
type Matrix struct {
	rows, cols int
	// stride is the distance in data from one row to the next.
	stride int
	data   []float32
	// quantized is a buffer for the rows in the form that an Int8 or a W8A8 layer reads.
	quantized *Matrix
}

// Resize changes the shape, reusing memory where it can. The contents are then unspecified.
func (m *Matrix) Resize(rows, cols int) {
	// Without the extra cache line, rows whose length is a power of two would compete for the same cache sets.
	const cacheLine = 16 // float32 values
	m.rows, m.cols = rows, cols
	m.stride = panelsFor(cols)*panelWidth + cacheLine
	size := rows * m.stride
	if size > len(m.data) {
		m.data = makeLarge[float32](size + size/4)
	}
}

// Row returns row i, sharing the matrix's memory.
func (m *Matrix) Row(i int) []float32 {
	start := i * m.stride
	return m.data[start : start+m.cols : start+m.cols]
}

// quantizedBuffer returns the buffer for the rounded rows, with so many words for each.
func (m *Matrix) quantizedBuffer(words int) *Matrix {
	if m.quantized == nil {
		m.quantized = &Matrix{}
	}
	m.quantized.Resize(m.rows, words)
	return m.quantized
}

// View returns the rows from firstRow up to endRow, and the columns from firstCol up to endCol. It shares the
// matrix's memory, and must not be resized.
func (m *Matrix) View(firstRow, endRow, firstCol, endCol int) Matrix {
	if endRow > m.rows || endCol > m.cols {
		panic("linalg: view lies outside the matrix")
	}
	data := m.data[firstRow*m.stride+firstCol:]
	return Matrix{rows: endRow - firstRow, cols: endCol - firstCol, stride: m.stride, data: data}
}
