package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/plugin"
)

// Reach is something that a spec does beyond langkern itself, and that whoever runs it should know of.
type Reach struct {
	Key, What string
	// Command says that it starts a program.
	Command bool
}

// Reaches lists the commands that the spec starts, and the addresses and keys that it uses.
func (s Spec) Reaches() (out []Reach) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch v := value.(type) {
		case []any:
			for i, item := range v {
				visit(join(key, strconv.Itoa(i)), item)
			}
		case map[string]any:
			if command, set := v["command"]; set {
				out = append(out, Reach{key, fmt.Sprintf("starts the command %q", command), true})
			}
			address, variable := fmt.Sprint(v["base_url"]), fmt.Sprint(v[host.KeyOption])
			given := func(name string) bool { return v[name] != nil && v[name] != "" }
			switch {
			case given("base_url") && given(host.KeyOption):
				out = append(out, Reach{Key: key, What: "sends texts and the key in $" + variable + " to " + address})
			case given("base_url"):
				out = append(out, Reach{Key: key, What: "sends texts to " + address})
			case given(host.KeyOption):
				out = append(out, Reach{Key: key, What: "gives its plugin the key in $" + variable})
			}
			for _, name := range slices.Sorted(maps.Keys(v)) {
				visit(join(key, name), v[name])
			}
		}
	}
	_ = s.EachComponent(func(key string, _ plugin.Kind, c *Component) error {
		visit(key, c.Options)
		return nil
	})
	visit(GridKey, s.Search.Kernel)
	return out
}
