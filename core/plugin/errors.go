package plugin

import "github.com/langkern/langkern/internal/contract"

// Invalid returns an [OptionError] that blames the named option. Return it from an open function:
//
//	return nil, plugin.Invalid("rank", "must be even, not %d", o.Rank)
func Invalid(option, format string, args ...any) error {
	return contract.Invalid(option, format, args...)
}

// OptionError is an error in one option, which lets the core point at a line of the spec. Option is the option's
// name, and Message says what is wrong with it. [Invalid] makes one.
type OptionError = contract.OptionError

// TransientError is a failure that may pass, such as a rate limit. Return a pointer to one, and the core makes the
// call again. Message says what happened, and After is how long to wait, or 0 to leave that to the core.
// Any other error is final. A component should never retry by itself.
type TransientError = contract.TransientError
