package spec

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/langkern/langkern/core/internal/stats"
	"github.com/langkern/langkern/internal/contract"
)

// Condition is a parsed check. "score >= baseline - 0.01" has the Quantity score, the Operator >=, the Reference
// baseline and the Offset -0.01.
type Condition struct {
	Quantity string `json:"quantity"`
	Operator string `json:"operator"`
	// Reference is empty for an absolute bound.
	Reference string  `json:"reference,omitempty"`
	Offset    float64 `json:"offset"`
}

// These are the references that a quantity can be compared with.
const (
	ReferenceBaseline        = "baseline"
	ReferenceEarlier         = "earlier"
	ReferenceConstant        = "constant"
	ReferenceLabelSimilarity = "label_similarity"
	ReferenceSeedsOnly       = "seeds_only"
	ReferenceJudge           = "judge"
	ReferencePlainSVM        = "plain_svm"
)

// Score is the quantity that stands for each task's own metric.
const Score = "score"

// Counts lists the quantities that are not scores.
func Counts() []string {
	return []string{"accepted", "dollars", "judged", "seconds", "support_vectors", "tokens"}
}

// Holds reports whether "value Operator bound" is true. Numbers that differ only by rounding count as equal.
func (c Condition) Holds(value, bound float64) bool {
	if math.Abs(value-bound) < 1e-12 {
		return strings.HasSuffix(c.Operator, "=")
	}
	return (value > bound) == strings.HasPrefix(c.Operator, ">")
}

// conditionPattern matches a quantity and an operator. These follow, each optional: a reference, a sign, a number, %.
var conditionPattern = regexp.MustCompile(
	`^\s*(\w+)\s*(>=|<=|>|<)\s*([A-Za-z_]\w*)?\s*([+-]?)\s*([0-9.][0-9.eE+-]*)?\s*(%?)\s*$`)

func parseCondition(text string) (Condition, error) {
	malformed := fmt.Errorf("%q is not a check such as accuracy >= 0.85, or score >= baseline - 0.01", text)
	match := conditionPattern.FindStringSubmatch(text)
	if match == nil {
		return Condition{}, malformed
	}
	c := Condition{Quantity: match[1], Operator: match[2], Reference: match[3]}
	sign := match[4]
	number := match[5]
	isPercent := match[6] != ""

	if number == "" {
		// The reference must then stand alone.
		if c.Reference == "" || sign != "" || isPercent {
			return Condition{}, malformed
		}
		return c, c.checkNames()
	}

	if c.Reference != "" && sign == "" {
		return Condition{}, malformed
	}
	offset, err := strconv.ParseFloat(sign+number, 64)
	if err != nil {
		return Condition{}, fmt.Errorf("%q is not a number", number)
	}
	if err := c.checkNames(); err != nil {
		return Condition{}, err
	}

	switch {
	case c.isScore() && !isPercent && math.Abs(offset) > 1:
		return Condition{}, fmt.Errorf("scores are fractions; write %s%% or %g", number, math.Abs(offset)/100)
	case !c.isScore() && isPercent:
		return Condition{}, fmt.Errorf("%s is a count, not a percentage", c.Quantity)
	case isPercent:
		offset /= 100
	}
	c.Offset = offset
	return c, nil
}

// checkNames refuses an unknown quantity, or a reference that the quantity cannot be compared with.
func (c Condition) checkNames() error {
	quantities := append(scoreNames(), Counts()...)
	if !slices.Contains(quantities, c.Quantity) {
		return fmt.Errorf("unknown quantity %q; %s", c.Quantity, Choices(c.Quantity, quantities))
	}
	references := []string{ReferenceBaseline, ReferenceEarlier}
	if c.isScore() {
		references = append(references, ReferenceConstant, ReferenceLabelSimilarity, ReferenceSeedsOnly)
		references = append(references, ReferenceJudge, ReferencePlainSVM)
	}
	if c.Reference != "" && !slices.Contains(references, c.Reference) {
		choices := Choices(c.Reference, references)
		return fmt.Errorf("%s cannot be compared with %q; %s", c.Quantity, c.Reference, choices)
	}
	return nil
}

func (c Condition) isScore() bool { return slices.Contains(scoreNames(), c.Quantity) }

func scoreNames() []string {
	return slices.Concat(
		[]string{Score},
		stats.Metrics(contract.Classification),
		stats.Metrics(contract.Regression),
		stats.Metrics(contract.OneClass),
	)
}
