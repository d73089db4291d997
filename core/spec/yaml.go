package spec

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns the spec in full, so that it no longer depends on any part or default.
func (s Spec) YAML() ([]byte, error) {
	data, err := joinObjects(map[string]any{"use": []string{noStack}}, s)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root, err := yamlNode(decoder)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(root)
	return out.Bytes(), err
}

// yamlNode converts the next JSON value, keeping the order of keys.
func yamlNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch t := token.(type) {
	case json.Number:
		node.Value = t.String()
	case string:
		node.Tag = "!!str"
		node.Value = t
		if needsQuotes(t) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Delim:
		if node.Kind = yaml.MappingNode; t == '[' {
			node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		}
		for decoder.More() {
			child, err := yamlNode(decoder)
			if err != nil {
				return nil, err
			}
			if node.Content = append(node.Content, child); child.Kind != yaml.ScalarNode || len(child.Value) > 24 {
				node.Style = 0
			}
		}
		_, err = decoder.Token()
	default:
		err = node.Encode(t)
	}
	return node, err
}

// needsQuotes finds the texts that the library would write in a form that reads back as something else. Its block
// scalars do not keep every kind of white space, and it leaves a merge key bare.
func needsQuotes(text string) bool {
	hasOddSpace := strings.ContainsAny(text, "\n\r") || noBreakSpace.MatchString(text)
	return hasOddSpace || text == "<<" || plainValue(text) != any(text)
}

// Resolved reads specs as [Spec.YAML] writes them. The zero value is ready, and serves many at once.
type Resolved struct{ schemas schemas }

// Read checks one as [Load] does, but reads no part or other file. Paths start from dir.
func (r *Resolved) Read(name, dir string, text []byte) (*Document, error) {
	l, err := parseFile(name, dir, text)
	if err != nil {
		return nil, err
	}
	return (&composer{layers: []*layer{l}, stacked: true}).resolve(Spec{}, &r.schemas, "use")
}
