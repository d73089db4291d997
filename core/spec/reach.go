package spec

import (
	"fmt"
	"maps"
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
	// Address is where it sends texts, and Variable holds the key that it uses. Either may be empty.
	Address, Variable string
}

// Quote writes a command's words so that no two commands look alike.
func Quote(words any) string { return fmt.Sprintf("%q", words) }

// Reaches lists the commands that the spec starts, and the addresses and keys that it uses.
func (s Spec) Reaches() (out []Reach) {
	_ = s.EachComponent(func(key string, _ plugin.Kind, c *Component) error {
		out = append(out, c.Reaches(key)...)
		return nil
	})
	return append(out, reaches(GridKey, s.Search.Kernel)...)
}

// Reaches lists those of the component at a key, and of any within it.
func (c Component) Reaches(key string) []Reach { return reaches(key, c.Options) }

func reaches(key string, value any) (out []Reach) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			out = append(out, reaches(join(key, strconv.Itoa(i)), item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			// Options are decoded without regard to letter case.
			if strings.EqualFold(name, "command") {
				out = append(out, Reach{Key: key, What: "starts the command " + Quote(v[name]), Command: true, Words: Quote(v[name])})
			}
		}
		address, variable := option(v, "base_url"), option(v, host.KeyOption)
		r := Reach{Key: key, Address: address, Variable: variable}
		switch {
		case address != "" && variable != "":
			r.What = "sends texts and the key in $" + variable + " to " + address
		case address != "":
			r.What = "sends texts to " + address
		case variable != "":
			r.What = "gives its plugin the key in $" + variable
		}
		if r.What != "" {
			out = append(out, r)
		}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			out = append(out, reaches(join(key, name), v[name])...)
		}
	}
	return out
}

// option joins the values of every spelling of a key.
func option(options map[string]any, key string) string {
	var values []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if strings.EqualFold(name, key) && options[name] != nil && options[name] != "" {
			values = append(values, fmt.Sprint(options[name]))
		}
	}
	return strings.Join(values, " and ")
}
