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
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// yamlNode converts the next JSON value, keeping the order of keys.
func yamlNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch t := token.(type) {
	case json.Delim:
		return yamlCollection(decoder, t)
	case json.Number:
		node.Value = t.String()
	case string:
		node.Tag = "!!str"
		node.Value = t
		if needsQuotes(t) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		err = node.Encode(t)
	}
	return node, err
}

// yamlCollection converts the rest of a JSON object or array. A list of short scalars goes on one line.
func yamlCollection(decoder *json.Decoder, opening json.Delim) (*yaml.Node, error) {
	const maxInlineBytes = 24
	node := &yaml.Node{Kind: yaml.MappingNode}
	if opening == '[' {
		node = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	}
	for decoder.More() {
		child, err := yamlNode(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
		if child.Kind != yaml.ScalarNode || len(child.Value) > maxInlineBytes {
			node.Style = 0 // This is the block style.
		}
	}
	_, err := decoder.Token() // This is the closing bracket.
	return node, err
}

// needsQuotes reports whether the library would write a text in a form that reads back as something else.
// Its block scalars do not keep every kind of white space, and it leaves a merge key unquoted.
func needsQuotes(text string) bool {
	hasOddSpace := strings.ContainsAny(text, "\n\r") || noBreakSpace.MatchString(text)
	return hasOddSpace || text == "<<" || plainValue(text) != any(text)
}
