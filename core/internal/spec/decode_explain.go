package spec

// This file turns the validator's errors into messages that have a place, plain words and the usual cause.

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// explainer holds the arguments of one call of [Document.validate].
type explainer struct {
	*Document
	// root is the key of the value that was validated.
	root      string
	source    []byte
	otherKeys []string
}

// explain returns an [Error] for each mistake in a tree of validation errors.
func (x explainer) explain(e *validator.ValidationError) []error {
	key := joinKey(x.root, strings.Join(e.InstanceLocation, "."))
	key = strings.Trim(key, ".")
	schema, _ := x.schemas.compile(x.source, e.SchemaURL) // Without it, a message only lacks its advice.

	var errs []error
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			errs = append(errs, x.explain(cause)...)
		}
		return errs
	case *kind.AdditionalProperties:
		valid := x.validKeys(key, schema)
		for _, name := range k.Properties {
			errs = append(errs, x.Errorf(joinKey(key, name), "%s", unknownKey(key, name, valid)))
		}
		return errs
	case *kind.Required:
		for _, name := range k.Missing {
			errs = append(errs, x.missingKeyError(key, name))
		}
		return errs
	case *kind.AnyOf:
		// Of the forms that a value may take, one that fails further down is the one that was meant.
		for _, cause := range e.Causes {
			if len(cause.InstanceLocation) > len(e.InstanceLocation) {
				return x.explain(cause)
			}
		}
	}
	return []error{x.valueError(key, e, schema)}
}

func (x explainer) validKeys(key string, schema *validator.Schema) []string {
	var valid []string
	if schema != nil {
		valid = slices.Collect(maps.Keys(schema.Properties))
	}
	if key == x.root {
		valid = append(valid, x.otherKeys...)
	}
	return valid
}

// missingKeyError points to the null or the empty key that stands in a required key's place, or else to the mapping.
func (x explainer) missingKeyError(parent, name string) error {
	key := joinKey(parent, name)
	if x.origins[key].literal != "" {
		return x.Errorf(key, "is missing, since null removes a key; put null in quotes if it is a text")
	}
	for _, empty := range x.origins[parent].empty {
		if empty.name == name {
			return empty.errorIn(parent, "has no value")
		}
	}
	return x.Errorf(key, "is missing")
}

func (x explainer) valueError(key string, e *validator.ValidationError, schema *validator.Schema) error {
	o := x.origin(key)
	text := valueMessage(e, schema, o.literal)
	if advice := valueAdvice(e, schema, o); advice != "" {
		text += "; " + advice
	}
	if o.scalarAsList {
		key = strings.TrimSuffix(key, ".0") // The user wrote no list.
	}
	return x.Errorf(key, "%s", text)
}

// typeNames has what messages call each of JSON Schema's types.
var typeNames = map[string]string{
	"string":  "text",
	"integer": "a whole number",
	"number":  "a number",
	"boolean": "true or false",
	"array":   "a list",
	"object":  "a mapping",
	"null":    "null",
}

// valueMessage says what is wrong with one value. literal is the value as it was typed, if it is a scalar.
func valueMessage(e *validator.ValidationError, schema *validator.Schema, literal string) string {
	switch k := e.ErrorKind.(type) {
	case *kind.Enum:
		got := cmp.Or(literal, Text(k.Got))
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
	case literal == "":
		return "must be " + want
	default:
		return fmt.Sprintf("must be %s, not %q", want, literal)
	}
}

// expected says what would have been valid, such as "at least 1". It returns "" if there is no short way to say it.
func expected(e *validator.ValidationError) string {
	var forms []string
	switch k := e.ErrorKind.(type) {
	case *kind.Type:
		for _, name := range k.Want {
			forms = append(forms, typeNames[name])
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
			forms = append(forms, expected(cause))
		}
	}
	if slices.Contains(forms, "") {
		return ""
	}
	return strings.Join(forms, " or ")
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
	// The value may be a list without its brackets.
	items := listSeparator.Split(o.literal, -1)
	if len(items) == 1 {
		items = strings.Fields(o.literal)
	}
	unquoted := plainValue(o.literal)
	switch want := typeOf(schema); {
	case got == "string" && unquoted != nil && unquoted != any(o.literal):
		return "write a number, true or false without quotes"
	case noBreakSpace.MatchString(o.literal):
		return noBreakCause
	case got == "object" && want == "array" && !holdsText(schema):
		return "begin each entry with a dash, or put the list in brackets"
	case got == "array" && want == "string":
		return "put a text in quotes if it begins with ["
	case want == "object" && colonNoSpace.MatchString(o.literal):
		return "write a colon and a space after a key"
	case len(items) > 1 && (o.scalarAsList || want == "array"):
		return "a list needs brackets: write [" + strings.Join(items, ", ") + "]"
	case decimalComma.MatchString(o.literal):
		return "write a number with a decimal point, and no comma"
	}
	return ""
}

// unknownKey returns the message for a name that is not valid in the mapping at a key. It sorts valid.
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
