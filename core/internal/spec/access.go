package spec

// This file lists what a spec does outside langkern itself, and says whether the user has asked for that.

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/internal/host"
	"github.com/langkern/langkern/internal/contract"
)

// ExternalAccess is a command that a spec starts, or an address or API key that it uses.
// Whoever runs the spec should know of it, since the spec may have come from someone else.
type ExternalAccess struct {
	// Key is that of the component.
	Key string
	// What describes the access for the user, as in "sends texts to ADDRESS".
	What string
	// Command says that it starts a program.
	Command bool
	// Words has the program and its arguments, as [Quote] writes them.
	Words string
	// Relative says that the program has arguments, none of which is an absolute path. It may then be an
	// interpreter that looks for its code in the working folder.
	Relative bool
	// Address is where it sends texts. Variable is the environment variable that holds its API key.
	// Either may be empty.
	Address, Variable string
	// Safe says that it needs no approval: the user typed it, or nothing leaves this machine.
	Safe bool
}

// Quote writes a command's words so that no two commands look alike.
func Quote(words any) string { return fmt.Sprintf("%q", words) }

// ExternalAccesses lists the commands that the spec starts, and the addresses and keys that it names.
func (s Spec) ExternalAccesses() []ExternalAccess { return (&Document{Spec: s}).ExternalAccesses(nil) }

// ExternalAccesses is like [Spec.ExternalAccesses], but makes the paths in each command absolute. services has the keys
// of the components that are known to call a server, so that those which name no address are listed too.
func (d *Document) ExternalAccesses(services []string) []ExternalAccess {
	var accesses []ExternalAccess
	s := d.Spec // EachComponent writes to the spec, so it gets a copy.
	_ = s.EachComponent(func(key string, _ contract.Kind, c *Component) error {
		isService := slices.Contains(services, key)
		accesses = append(accesses, d.componentAccesses(key, *c, isService)...)
		return nil
	})
	return append(accesses, d.accessesIn(GridKey, s.Search.Kernel)...)
}

// ExternalAccesses lists the external accesses of a component that is in no spec, and of any component within it.
// isService says that it calls a server.
func (c Component) ExternalAccesses(isService bool) []ExternalAccess {
	return new(Document).componentAccesses("", c, isService)
}

func (d *Document) componentAccesses(key string, c Component, isService bool) []ExternalAccess {
	accesses := d.accessesIn(key, c.Options)
	namesItsTarget := func(a ExternalAccess) bool { return a.Key == key && (a.Command || a.Address != "") }
	if isService && !slices.ContainsFunc(accesses, namesItsTarget) {
		accesses = append(accesses, ExternalAccess{
			Key:  key,
			What: "sends texts and your key to the service " + c.Plugin,
			Safe: d.isTrusted(joinKey(key, "plugin"), c.Plugin),
		})
	}
	return accesses
}

// accessesIn searches the value at a key, at any depth, for commands, addresses and API keys.
func (d *Document) accessesIn(key string, value any) []ExternalAccess {
	var accesses []ExternalAccess
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			accesses = append(accesses, d.accessesIn(indexKey(key, i), item)...)
		}
	case map[string]any:
		for _, name := range caseVariants(v, "command") {
			accesses = append(accesses, d.commandAccess(key, name, v[name]))
		}
		if access := d.addressAccess(key, v); access.What != "" {
			accesses = append(accesses, access)
		}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			accesses = append(accesses, d.accessesIn(joinKey(key, name), v[name])...)
		}
	}
	return accesses
}

// caseVariants returns the names under which an option is set. Options are decoded without regard to case,
// so Command starts a program just as command does.
func caseVariants(options map[string]any, key string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if strings.EqualFold(name, key) && options[name] != nil && options[name] != "" {
			names = append(names, name)
		}
	}
	return names
}

// commandAccess describes the command that the component at a key has under the option name.
func (d *Document) commandAccess(key, name string, command any) ExternalAccess {
	commandKey := joinKey(key, name)
	var words []any
	for i, word := range asList(command) {
		// In search.kernel, an entry may be a whole command. A Document with no origins has no folder to start from.
		if _, isList := word.([]any); !isList && d.origins != nil {
			// The same words in another folder are another program.
			word = d.origin(indexKey(commandKey, i)).resolvePath(fmt.Sprint(word), false)
		}
		words = append(words, word)
	}
	arguments := words[min(1, len(words)):]
	namesFile := slices.ContainsFunc(arguments, func(word any) bool { return filepath.IsAbs(fmt.Sprint(word)) })
	return ExternalAccess{
		Key:      key,
		What:     "starts the command " + Quote(words),
		Command:  true,
		Words:    Quote(words),
		Relative: len(arguments) > 0 && !namesFile,
		Safe:     d.isTrusted(commandKey, command),
	}
}

// addressAccess describes the address and the API key among a component's options. What is empty if it has neither.
func (d *Document) addressAccess(key string, options map[string]any) ExternalAccess {
	address, addressIsTrusted := d.optionText(key, options, "base_url")
	variable, variableIsTrusted := d.optionText(key, options, host.KeyOption)
	access := ExternalAccess{Key: key, Address: address, Variable: variable}
	switch {
	case address != "" && variable != "":
		access.What = "sends texts and the key in $" + variable + " to " + address
	case address != "":
		access.What = "sends texts to " + address
	case variable != "":
		access.What = "gives its plugin the key in $" + variable
	}
	staysLocal := variable == "" && len(caseVariants(options, "base_url")) == 1 && isLoopback(address)
	access.Safe = staysLocal || (addressIsTrusted && variableIsTrusted)
	return access
}

// optionText joins the values of an option's [caseVariants], and reports whether all of them are trusted.
func (d *Document) optionText(key string, options map[string]any, option string) (text string, trusted bool) {
	var values []string
	trusted = true
	for _, name := range caseVariants(options, option) {
		values = append(values, fmt.Sprint(options[name]))
		if !d.isTrusted(joinKey(key, name), options[name]) {
			trusted = false
		}
	}
	return strings.Join(values, " and "), trusted
}

// IsOwnServer reports whether a component calls a server on this machine, at the address that a built-in part gives
// and with no API key. Such calls cost nothing. Any other local address may be a proxy for a paid service.
func (d *Document) IsOwnServer(key string, c Component) bool {
	access := d.addressAccess(key, c.Options)
	o := d.origins[joinKey(key, "base_url")]
	isBuiltinAddress := o.isBuiltin() && o.literal == access.Address
	return isBuiltinAddress && access.Variable == "" && isLoopback(access.Address)
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || (err == nil && ip.IsLoopback())
}

// isTrusted reports whether every part of the value at a key has a trusted origin.
func (d *Document) isTrusted(key string, value any) bool {
	if list, isList := value.([]any); isList {
		for i, item := range list {
			if !d.isTrusted(indexKey(key, i), item) {
				return false
			}
		}
		return true
	}
	// Comparing the text guards against an origin that was recorded for another value under the same key.
	text, isText := value.(string)
	o := d.origins[key]
	return o.trusted && (!isText || text == o.literal)
}
