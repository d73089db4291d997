package spec

// This file lists what a spec does beyond langkern itself, and says whether the user has asked for that.

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// Reach is something that a spec does beyond langkern itself, and that whoever runs it should know of.
type Reach struct {
	Key, What string
	// Command says that it starts a program.
	Command bool
	// Words are that program's, as [Quote] writes them.
	Words string
	// Relative says that the program is an interpreter, which will look for its code in the working folder.
	Relative bool
	// Address is where it sends texts, and Variable holds the key that it uses. Either may be empty.
	Address, Variable string
	// Safe says that it needs no trust: the user typed it, or nothing leaves this machine.
	Safe bool
}

// Quote writes a command's words so that no two commands look alike.
func Quote(words any) string { return fmt.Sprintf("%q", words) }

// Reaches lists the commands that the spec starts, and the addresses and keys that it names.
func (s Spec) Reaches() []Reach { return (&Document{Spec: s}).Reaches(nil) }

// Reaches is [Spec.Reaches] with each command's paths in full. services has the keys of the components
// that are known to call a server, so that those which name no address are listed too.
func (d *Document) Reaches(services []string) (out []Reach) {
	s := d.Spec
	_ = s.EachComponent(func(key string, _ plugin.Kind, c *Component) error {
		out = append(out, d.componentReaches(key, *c, slices.Contains(services, key))...)
		return nil
	})
	return append(out, d.reaches(GridKey, s.Search.Kernel)...)
}

// Reaches lists those of a component that is in no spec, and of any within it. service says that it calls a server.
func (c Component) Reaches(service bool) []Reach {
	return new(Document).componentReaches("", c, service)
}

func (d *Document) componentReaches(key string, c Component, service bool) []Reach {
	out := d.reaches(key, c.Options)
	namesItsTarget := func(r Reach) bool { return r.Key == key && (r.Command || r.Address != "") }
	if service && !slices.ContainsFunc(out, namesItsTarget) {
		what := fmt.Sprintf("sends texts and your key to the service %s", c.Plugin)
		out = append(out, Reach{Key: key, What: what, Safe: d.trusted(join(key, "plugin"), c.Plugin)})
	}
	return out
}

func (d *Document) reaches(key string, value any) (out []Reach) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			out = append(out, d.reaches(join(key, strconv.Itoa(i)), item)...)
		}
	case map[string]any:
		for _, name := range spellings(v, "command") {
			out = append(out, d.commandReach(key, name, v[name]))
		}
		if r := d.addressReach(key, v); r.What != "" {
			out = append(out, r)
		}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			out = append(out, d.reaches(join(key, name), v[name])...)
		}
	}
	return out
}

// spellings returns the names under which an option is set. Options are decoded without regard to letter case.
func spellings(options map[string]any, key string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if strings.EqualFold(name, key) && options[name] != nil && options[name] != "" {
			names = append(names, name)
		}
	}
	return names
}

func (d *Document) commandReach(key, name string, command any) Reach {
	at := join(key, name)
	var words []any
	for i, word := range listed(command) {
		text, isText := word.(string)
		if _, isList := word.([]any); !isText && !isList {
			text, isText = fmt.Sprint(word), true
		}
		if isText && d.origins != nil {
			// The same words in another folder are another program.
			word = d.origin(join(at, strconv.Itoa(i))).locate(text, false)
		}
		words = append(words, word)
	}
	arguments := words[min(1, len(words)):]
	namesFile := slices.ContainsFunc(arguments, func(word any) bool { return filepath.IsAbs(fmt.Sprint(word)) })
	return Reach{
		Key: key, What: "starts the command " + Quote(words), Command: true, Words: Quote(words),
		Relative: len(arguments) > 0 && !namesFile, Safe: d.trusted(at, command),
	}
}

func (d *Document) addressReach(key string, options map[string]any) Reach {
	r := Reach{Key: key}
	typed := true
	value := func(option string) string {
		var values []string
		for _, name := range spellings(options, option) {
			values = append(values, fmt.Sprint(options[name]))
			typed = typed && d.trusted(join(key, name), options[name])
		}
		return strings.Join(values, " and ")
	}
	r.Address = value("base_url")
	r.Variable = value(host.KeyOption)
	switch {
	case r.Address != "" && r.Variable != "":
		r.What = "sends texts and the key in $" + r.Variable + " to " + r.Address
	case r.Address != "":
		r.What = "sends texts to " + r.Address
	case r.Variable != "":
		r.What = "gives its plugin the key in $" + r.Variable
	}
	r.Safe = typed || (r.Variable == "" && len(spellings(options, "base_url")) == 1 && isLoopback(r.Address))
	return r
}

// IsOwnServer reports whether a component calls a server on this machine just as a built-in part has it,
// with no key. Such calls cost nothing. Any other local address may be a proxy for a paid service.
func (d *Document) IsOwnServer(key string, c Component) bool {
	r := d.addressReach(key, c.Options)
	at := d.origins[join(key, "base_url")]
	return r.Variable == "" && isLoopback(r.Address) && strings.HasPrefix(at.dir, builtin) && at.typed == r.Address
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || (err == nil && ip.IsLoopback())
}

// trusted reports whether every part of the value at a key has a trusted origin.
func (d *Document) trusted(key string, value any) bool {
	if list, isList := value.([]any); isList {
		for i, item := range list {
			if !d.trusted(join(key, strconv.Itoa(i)), item) {
				return false
			}
		}
		return true
	}
	// An origin stays under its key when a list's entries move, so it must also be that of this text.
	text, isText := value.(string)
	o := d.origins[key]
	return o.trusted && (!isText || text == o.typed)
}
