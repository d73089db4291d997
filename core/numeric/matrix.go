package numeric

// Matrix is a row-major float32 matrix. Its rows are padded so that kernels can write whole panels.
type Matrix struct {
	rows, cols, stride int
	data               []float32
	// rounded is room for the rows in the form that int8 weights take.
	rounded *Matrix
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) *Matrix {
	m := &Matrix{}
	m.Resize(rows, cols)
	return m
}

// Resize changes the shape, reusing memory where it can. The contents are then unspecified.
func (m *Matrix) Resize(rows, cols int) {
	// The extra cache line keeps rows whose length is a power of two out of the same cache sets.
	m.rows, m.cols, m.stride = rows, cols, panelsFor(cols)*panelWidth+16
	if size := rows * m.stride; size > len(m.data) {
		m.data = large[float32](size + size/4)
	}
}

// Dims returns the numbers of rows and columns.
func (m *Matrix) Dims() (rows, cols int) { return m.rows, m.cols }

// Row returns row i, sharing the matrix's memory.
func (m *Matrix) Row(i int) []float32 {
	return m.data[i*m.stride : i*m.stride+m.cols : i*m.stride+m.cols]
}
