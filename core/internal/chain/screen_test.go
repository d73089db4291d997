package chain

import (
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestEchoesOfALabelAndRemarksAboutTheTaskAreRecognised(t *testing.T) {
	for _, tc := range []struct {
		text, label string
		want        bool
	}{
		{"1. Sports", "sport", true},
		{"It is negative.", "negative", true},
		{"This sentence belongs in the category of sport.", "sport", true},
		{"Sport keeps you young.", "sport", false},
		{"The label fell off my parcel.", "shipping label", false},
		{"Гол на последней минуте", "sport", false},
	} {
		check.Equal(t, "whether this is an echo: "+tc.text, IsEcho(tc.text, tc.label), tc.want)
	}
}
