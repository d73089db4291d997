package machine

// Example is a labelled point.
type Example struct {
	*Point
	Label int
	// Value, if it is set, is the example's target in a regression. Otherwise that is its label's level.
	Value *float64
	// Weight, if it is not 0, multiplies the example's bound on α, as sample_weight does in scikit-learn.
	Weight float64
	// Source says where the text came from.
	Source string
	// Origin is the point from which this one was made by small edits, or nil. Edits counts those.
	Origin *Point
	Edits  int
	// Steps is how many steps the example's chain had taken once the example joined it.
	Steps int
}

// Root returns the example's Origin, or its own point if it has none.
func (e Example) Root() *Point {
	if e.Origin != nil {
		return e.Origin
	}
	return e.Point
}

// classSizes counts the examples of each class.
func classSizes(examples []Example, classes int) []int {
	sizes := make([]int, classes)
	for _, e := range examples {
		sizes[e.Label]++
	}
	return sizes
}
