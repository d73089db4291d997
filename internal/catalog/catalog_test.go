package catalog

import (
	"context"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/wire"
)

type testOptions struct {
	Name  string `json:"name" jsonschema:"required" jsonschema_description:"What it is called"`
	Rank  int    `json:"rank" jsonschema:"minimum=1"`
	Sizes []int  `json:"sizes"`
	Tags  []int  `json:"tags"`
}

// newTestEntry returns a kernel whose instance is its own options.
func newTestEntry[O any](defaults O) Entry {
	open := func(_ context.Context, _ wire.OpenRequest, _ *wire.Client, options O) (any, error) {
		return options, nil
	}
	return NewEntry(contract.Description{Kind: contract.KindKernel, Name: "test"}, defaults, open)
}

func newTestCatalog() Catalog {
	return Catalog{Version: "1.0", Entries: []Entry{newTestEntry(testOptions{Rank: 2, Sizes: []int{1, 2}})}}
}

func request(options string) wire.OpenRequest {
	return wire.OpenRequest{Kind: contract.KindKernel, Name: "test", Options: []byte(options)}
}

func TestGivenOptionsOverrideTheDefaults(t *testing.T) {
	for given, want := range map[string]string{
		``:               `{"name":"","rank":2,"sizes":[1,2],"tags":null}`,
		`{"name": "a"}`:  `{"name":"a","rank":2,"sizes":[1,2],"tags":null}`,
		`{"rank": 0}`:    `{"name":"","rank":0,"sizes":[1,2],"tags":null}`,
		`{"sizes": [7]}`: `{"name":"","rank":2,"sizes":[7],"tags":null}`,
	} {
		_, got, err := newTestCatalog().Open(t.Context(), request(given))
		check.OK(t, err)
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestOptionsThatDoNotFitTheStructAreRefused(t *testing.T) {
	for given, want := range map[string]string{
		`{"rnak": 1}`:   `unknown field "rnak"`,
		`{"rank": "1"}`: "cannot unmarshal string",
		`{`:             "unexpected EOF",
	} {
		_, _, err := newTestCatalog().Open(t.Context(), request(given))
		check.Fails(t, err, "options of test", want)
	}
}

func TestInstancesDoNotShareTheirDefaults(t *testing.T) {
	served := newTestCatalog()
	first, _, err := served.Open(t.Context(), request("{}"))
	check.OK(t, err)
	first.(testOptions).Sizes[0] = 99

	second, _, err := served.Open(t.Context(), request("{}"))
	check.OK(t, err)
	if got := second.(testOptions).Sizes[0]; got != 1 {
		t.Errorf("the second instance's default is %d, want 1", got)
	}
}

func TestAComponentIsFoundByBothKindAndName(t *testing.T) {
	_, _, err := newTestCatalog().Open(t.Context(), wire.OpenRequest{Kind: contract.KindSolver, Name: "test"})
	check.Fails(t, err, `no solver named "test"`)
	_, _, err = newTestCatalog().Open(t.Context(), wire.OpenRequest{Kind: contract.KindKernel, Name: "other"})
	check.Fails(t, err, `no kernel named "other"`)
}

func TestTheSchemaHasEachOptionsTagsAndDefault(t *testing.T) {
	_, descriptions, err := newTestCatalog().Describe()
	check.OK(t, err)
	schema := string(descriptions[0].Schema)
	for _, want := range []string{
		`"name":{"type":"string","description":"What it is called","default":""}`,
		`"rank":{"type":"integer","minimum":1,"default":2}`,
		`"sizes":{"items":{"type":"integer"},"type":"array","default":[1,2]}`,
		`"tags":{"items":{"type":"integer"},"type":"array"}`, // A nil slice is no default.
		`"required":["name"]`,
		`"additionalProperties":false`,
	} {
		if !strings.Contains(schema, want) {
			t.Errorf("the schema is %s, want it to have %s", schema, want)
		}
	}
}

func TestOptionsThatAreNoStructCannotBeDescribed(t *testing.T) {
	_, _, err := Catalog{Entries: []Entry{newTestEntry(3)}}.Describe()
	check.Fails(t, err, "the options of test must be a struct")
}
