package cli

import (
	"testing"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

func TestOnlyWhatCannotBeASlipIsANewLabel(t *testing.T) {
	info := classify.Info{Type: contract.Classification, Labels: []string{"billing", "delivery"}}
	info.Spellings = make([]string, len(info.Labels))
	labels := check.Must(newLabelReader(info, nil))(t)
	for _, name := range []string{"fraud", "lost card", "2FA", "詐欺"} {
		check.OK(t, labels.checkNew(name))
	}
	slips := []string{"biling", "billing.", "ｂｉｌｌｉｎｇ", "1", "-", "N/A", "Skip", "fraud?", "billing; delivery"}
	for _, name := range slips {
		check.Fails(t, labels.checkNew(name), "unknown label", "--new-label")
	}
}
