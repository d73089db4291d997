package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/spec"
)

// Policy is what a worker's operator lets specs do. The zero value lets them use the plugins that are
// installed, and send a vendor its own key.
type Policy struct {
	// Commands may be started, word for word.
	Commands [][]string
	// Addresses may be sent texts.
	Addresses []string
	Keys      []Key
}

// Key lets the key in a variable go, with texts, to an address or else to a plugin's own.
type Key struct{ Variable, Address string }

func sameAddress(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// check refuses a spec that does more, and names the flags that would allow it.
func (p Policy) check(s spec.Spec) error {
	var refusals []error
	for _, r := range s.Reaches() {
		var allowed bool
		var flag string
		switch {
		case r.Command:
			allowed, flag = slices.ContainsFunc(p.Commands, func(words []string) bool { return spec.Quote(words) == r.Words }), "--allow-command with those words"
		case r.Variable != "":
			allowed = slices.ContainsFunc(p.Keys, func(k Key) bool { return k.Variable == r.Variable && sameAddress(k.Address, r.Address) })
			flag = "--allow-key " + strings.TrimSuffix(r.Variable+"="+r.Address, "=")
		default:
			allowed, flag = slices.ContainsFunc(p.Addresses, func(a string) bool { return sameAddress(a, r.Address) }), "--allow-url "+r.Address
		}
		if !allowed {
			refusals = append(refusals, fmt.Errorf("%s %s, which this worker does not allow; its operator may start it with %s", r.Key, r.What, flag))
		}
	}
	return errors.Join(refusals...)
}
