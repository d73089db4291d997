package stats

// FoldOf returns the fold of row i in a cross-validation. Each round of rows starts one fold later than the last, so a
// file whose labels repeat in a cycle does not put all of one label in one fold.
func FoldOf(i, folds int) int { return (i + i/folds) % folds }
