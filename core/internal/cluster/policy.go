package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/spec"
)

// Policy is what a worker's operator lets specs do. The zero value lets them use the plugins that are installed, and
// send a vendor its own key.
type Policy struct {
	// Commands may be started. A spec's command must match one of them word for word.
	Commands [][]string
	// Addresses may be sent texts, with no key.
	Addresses []string
	// Keys may be sent along with texts.
	Keys []Key
}

// Key lets the API key in an environment variable go to one address. An empty address means the plugin's own.
type Key struct{ Variable, Address string }

// check returns an error for each thing that a spec does beyond the policy, with the flag that would allow it.
func (p Policy) check(s spec.Spec) error {
	var errs []error
	for _, access := range s.ExternalAccesses() {
		if !p.allows(access) {
			errs = append(errs, fmt.Errorf("%s %s, which this worker does not allow; its operator may start it with %s",
				access.Key, access.What, flagToAllow(access)))
		}
	}
	return errors.Join(errs...)
}

func (p Policy) allows(access spec.ExternalAccess) bool {
	switch {
	case access.Command:
		return slices.ContainsFunc(p.Commands, func(words []string) bool { return spec.Quote(words) == access.Words })
	case access.Variable != "":
		return slices.ContainsFunc(p.Keys, func(key Key) bool {
			return key.Variable == access.Variable && sameAddress(key.Address, access.Address)
		})
	}
	return slices.ContainsFunc(p.Addresses, func(address string) bool { return sameAddress(address, access.Address) })
}

func flagToAllow(access spec.ExternalAccess) string {
	switch {
	case access.Command:
		return "--allow-command with those words"
	case access.Variable != "":
		return "--allow-key " + strings.TrimSuffix(access.Variable+"="+access.Address, "=")
	}
	return "--allow-url " + access.Address
}

// sameAddress ignores a slash at the end.
func sameAddress(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
