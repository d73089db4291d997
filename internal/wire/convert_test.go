package wire

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// filled returns a T in which every field is set, at any depth. No two numbers or strings in it are the same. So a
// field that is added to a type, and left out of its conversion, fails the tests that use this.
func filled[T any]() T {
	var value T
	counter := 0
	fill(reflect.ValueOf(&value).Elem(), &counter)
	return value
}

func fill(v reflect.Value, counter *int) {
	*counter++
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(fmt.Sprint("text ", *counter))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), counter)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), counter)
		fill(v.Index(1), counter)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"NAME": "value"}))
	default:
		v.Set(reflect.ValueOf(*counter).Convert(v.Type()))
	}
}

func checkRoundTrip[T, Message any](t *testing.T, encode func(T) Message, decode func(Message) T) {
	t.Helper()
	want := filled[T]()
	expect(t, fmt.Sprintf("%T", want), decode(encode(want)), want)
}

func TestEveryFieldSurvivesEncodingAndDecoding(t *testing.T) {
	checkRoundTrip(t, encodeDescription, decodeDescription)
	checkRoundTrip(t, encodeTraits, decodeTraits)
	checkRoundTrip(t, encodeRevision, decodeRevision)
	checkRoundTrip(t, encodeOpenRequest, decodeOpenRequest)
	checkRoundTrip(t, encodeGeneration, decodeGeneration)
	checkRoundTrip(t, encodeCompletion, decodeCompletion)
	checkRoundTrip(t, encodeContinuation, decodeContinuation)
	checkRoundTrip(t, encodeScore, decodeScore)
	checkRoundTrip(t, encodeEmbedding, decodeEmbedding)
	checkRoundTrip(t, encodeMove, decodeMove)
	checkRoundTrip(t, encodeCandidate, decodeCandidate)
	checkRoundTrip(t, encodeTransition, decodeTransition)
	checkRoundTrip(t, encodeDensity, decodeDensity)
	checkRoundTrip(t, encodeQuestion, decodeQuestion)
	checkRoundTrip(t, encodeAnswer, decodeAnswer)
	checkRoundTrip(t, encodeProblem, decodeProblem)
	checkRoundTrip(t, encodeSolution, decodeSolution)
}

func TestAPointLosesOnlyItsKey(t *testing.T) {
	sent := filled[contract.Point]()
	want := contract.Point{Item: sent.Item, Vector: sent.Vector}
	expect(t, "the point", decodePoint(encodePoint(sent)), want)
}

func checkStored[T any](t *testing.T, marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) {
	t.Helper()
	want := filled[T]()
	data := check.Must(marshal(want))(t)
	expect(t, fmt.Sprintf("%T", want), check.Must(unmarshal(data))(t), want)
}

func TestWhatTheCacheStoresIsReadBack(t *testing.T) {
	checkStored(t, MarshalCompletion, UnmarshalCompletion)
	checkStored(t, MarshalScore, UnmarshalScore)
	checkStored(t, MarshalEmbedding, UnmarshalEmbedding)
	checkStored(t, MarshalAnswer, UnmarshalAnswer)
	checkStored(t, MarshalRevision, UnmarshalRevision)
}

func TestBrokenUTF8IsReplaced(t *testing.T) {
	data := check.Must(MarshalCompletion(contract.Completion{Text: "caf\xc3"}))(t)
	expect(t, "the text", check.Must(UnmarshalCompletion(data))(t).Text, "caf\uFFFD")
}

func TestNumbersArePackedLittleEndianAndUnpackedAtAnyAlignment(t *testing.T) {
	packed := pack([]float32{1, -2})
	expect(t, "the bytes", packed, []byte{0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0})
	for offset := range 4 {
		shifted := append(make([]byte, offset), packed...)[offset:]
		expect(t, fmt.Sprint("at offset ", offset), unpack[float32](shifted), []float32{1, -2})
	}
}
