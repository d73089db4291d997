package component

// Usage is what a run asked of models, embedders and judges. A call is one prompt, text or question, however they were
// batched.
type Usage struct {
	// Calls counts the calls that were really made.
	Calls int `json:"calls"`
	// Tokens counts the tokens of all calls, including those that the cache answered.
	Tokens int `json:"tokens"`
	// Dollars is the price of the calls that were really made.
	Dollars float64 `json:"dollars"`
	// CachedCalls counts the calls that the cache answered.
	CachedCalls int `json:"cached_calls"`
	// EstimatedCalls counts the calls, cached or not, whose tokens the service did not report. Their tokens are upper
	// bounds. A call that failed, but may have been paid for, is one of these.
	EstimatedCalls int `json:"estimated_calls,omitempty"`
	// UnpricedCalls counts the calls to services that have no price. If there are any, Dollars may be too low.
	UnpricedCalls int `json:"unpriced_calls,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	u.Calls += v.Calls
	u.Tokens += v.Tokens
	u.Dollars += v.Dollars
	u.CachedCalls += v.CachedCalls
	u.EstimatedCalls += v.EstimatedCalls
	u.UnpricedCalls += v.UnpricedCalls
	return u
}

// Times returns the calls, tokens and dollars of doing the same work n times, with no cache.
func (u Usage) Times(n int) Usage {
	return Usage{Calls: n * u.Calls, Tokens: n * u.Tokens, Dollars: float64(n) * u.Dollars}
}
