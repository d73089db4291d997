package spec

// This file words the faults that a schema finds, and adds their usual causes.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var typeNames = map[string]string{
	"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "a mapping", "null": "null",
}

// explain words one fault. typed is the value as written, if it is a scalar.
func explain(e *validator.ValidationError, schema *validator.Schema, typed string) string {
	switch k := e.ErrorKind.(type) {
	case *kind.Enum:
		got := cmp.Or(typed, Text(k.Got))
		return fmt.Sprintf("unknown value %q; %s", got, Choices(got, enumNames(k)))
	case *kind.Type:
		switch {
		case k.Got == "object" && holdsText(schema):
			return "must be text, not a mapping; put a text in quotes if it holds a colon or begins with {"
		case k.Got == "null":
			return "has no value; put a text in quotes if it is null or ~, or begins with #"
		case k.Got == "array" || k.Got == "object":
			return "must be " + expected(e) + ", not " + typeNames[k.Got]
		}
	case *kind.MinLength:
		if k.Want == 1 {
			return "must not be empty"
		}
	case *kind.MaxItems:
		return fmt.Sprintf("may have at most %d in the list", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("needs at least %d in the list", k.Want)
	}
	switch want := expected(e); {
	case want == "":
		return e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	case typed == "":
		return "must be " + want
	default:
		return fmt.Sprintf("must be %s, not %q", want, typed)
	}
}

// expected says what would have been valid, or "" if there is no short way to.
func expected(e *validator.ValidationError) string {
	var ways []string
	switch k := e.ErrorKind.(type) {
	case *kind.Type:
		for _, name := range k.Want {
			ways = append(ways, typeNames[name])
		}
	case *kind.Enum:
		return "one of " + strings.Join(enumNames(k), ", ")
	case *kind.Minimum:
		return "at least " + k.Want.RatString()
	case *kind.ExclusiveMinimum:
		return "above " + k.Want.RatString()
	case *kind.Maximum:
		return "at most " + k.Want.RatString()
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes {
			ways = append(ways, expected(cause))
		}
	}
	if slices.Contains(ways, "") {
		return ""
	}
	return strings.Join(ways, " or ")
}

func enumNames(k *kind.Enum) []string {
	out := make([]string, len(k.Want))
	for i, v := range k.Want {
		out[i] = fmt.Sprint(v)
	}
	return out
}

var (
	listSeparator = regexp.MustCompile(`\s*[,;]\s*`)
	decimalComma  = regexp.MustCompile(`^[-+]?\d+,\d+$`)
	colonNoSpace  = regexp.MustCompile(`^\w+[:=]\S`)
	labelKey      = regexp.MustCompile(`^task\.labels\.\d+$`)
)

// valueAdvice names the usual cause of a value that does not suit its schema, or returns "".
func valueAdvice(e *validator.ValidationError, schema *validator.Schema, o origin) string {
	var got string
	if k, ok := e.ErrorKind.(*kind.Type); ok {
		got = k.Got
	}
	items := listSeparator.Split(o.typed, -1)
	if len(items) == 1 {
		items = strings.Fields(o.typed)
	}
	switch want := typeOf(schema); {
	case got == "string" && plainValue(o.typed) != nil && plainValue(o.typed) != any(o.typed):
		return "write a number, true or false without quotes"
	case noBreakSpace.MatchString(o.typed):
		return noBreakCause
	case got == "object" && want == "array" && !holdsText(schema):
		return "begin each entry with a dash, or put the list in brackets"
	case got == "array" && want == "string":
		return "put a text in quotes if it begins with ["
	case want == "object" && colonNoSpace.MatchString(o.typed):
		return "write a colon and a space after a key"
	case len(items) > 1 && (o.lone || want == "array"):
		return "a list needs brackets: write [" + strings.Join(items, ", ") + "]"
	case decimalComma.MatchString(o.typed):
		return "write a number with a decimal point, and no comma"
	}
	return ""
}

// unknownKey words the fault of a name that is not among the valid ones of the mapping at a key.
func unknownKey(key, name string, valid []string) string {
	slices.Sort(valid)
	text := "unknown key; " + Choices(name, valid)
	switch {
	case colonNoSpace.MatchString(name):
		return text + "; write a colon and a space after a key"
	case strings.Contains(name, " "):
		return text + "; put a text that holds a comma or a colon in quotes"
	case labelKey.MatchString(key):
		return text + "; write a label as {name: NAME, description: TEXT}, with a text in quotes if it holds a colon"
	}
	return text
}

// typeOf returns the one type that a schema takes, or "".
func typeOf(schema *validator.Schema) string {
	if schema == nil || schema.Types == nil || len(schema.Types.ToStrings()) != 1 {
		return ""
	}
	return schema.Types.ToStrings()[0]
}

// holdsText reports whether a schema takes a text, or lists of texts.
func holdsText(schema *validator.Schema) bool {
	for typeOf(schema) == "array" {
		schema = schema.Items2020
	}
	return typeOf(schema) == "string"
}
