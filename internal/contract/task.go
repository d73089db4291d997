package contract

// Task says what the classifier is for.
type Task struct {
	Description string
	// Labels are the names of the classes.
	Labels []string
	// Pair says that every item has two texts.
	Pair bool
	// Seed is the run's seed, for a component that draws something at random while it is fitted.
	Seed  uint64
	Prior Prior
}
