package spec

// This file has the keys that bound a whole experiment: its budget and its thresholds.

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/langkern/langkern/core/eval"
	"github.com/langkern/langkern/core/plugin"
)

// Budget bounds what an experiment spends. Nil is no bound.
type Budget struct {
	// Dollars and Tokens count the calls made for a result folder, by every command so far.
	Dollars *float64 `json:"dollars,omitempty" jsonschema:"minimum=0"`
	Tokens  *float64 `json:"tokens,omitempty" jsonschema:"minimum=0"`
	// Time, such as 30m, bounds one command.
	Time string `json:"time,omitempty"`
}

// Duration returns Time, or 0 if there is none.
func (b Budget) Duration() time.Duration {
	d, _ := time.ParseDuration(b.Time) // checked when the spec was loaded
	return d
}

// Threshold is a condition on the mean over a variant's repeats. A spec may give just its check.
type Threshold struct {
	Check string `json:"check" jsonschema:"required"`
	// Task and Where limit it to some variants.
	Task  string `json:"task,omitempty"`
	Where Params `json:"where,omitempty"`
	// Earlier is the result folder that the check's `earlier` stands for.
	Earlier   string `json:"earlier,omitempty" jsonschema_extras:"$comment=file"`
	Condition `json:"-"`
}

// Condition is Quantity Operator Reference + Offset.
type Condition struct {
	Quantity string `json:"quantity"`
	Operator string `json:"operator"`
	// Reference is empty for an absolute bound.
	Reference string  `json:"reference,omitempty"`
	Offset    float64 `json:"offset"`
}

// What a quantity can be measured against.
const (
	ReferenceBaseline        = "baseline"
	ReferenceEarlier         = "earlier"
	ReferenceConstant        = "constant"
	ReferenceLabelSimilarity = "label_similarity"
	ReferenceSeedsOnly       = "seeds_only"
)

// Score is the quantity that stands for each task's own metric.
const Score = "score"

// Counts lists the quantities that are no scores.
func Counts() []string {
	return []string{"accepted", "dollars", "seconds", "support_vectors", "tokens"}
}

// Holds reports whether a value stands to a bound as the operator says. Rounding does not decide it.
func (c Condition) Holds(value, bound float64) bool {
	if math.Abs(value-bound) < 1e-12 {
		return strings.HasSuffix(c.Operator, "=")
	}
	return (value > bound) == strings.HasPrefix(c.Operator, ">")
}

var condition = regexp.MustCompile(`^\s*(\w+)\s*(>=|<=|>|<)\s*([A-Za-z_]\w*)?\s*([+-]?)\s*([0-9.][0-9.eE+-]*)?\s*(%?)\s*$`)

func parseCondition(text string) (c Condition, err error) {
	m := condition.FindStringSubmatch(text)
	if m == nil || m[3]+m[5] == "" || (m[5] == "" && m[4]+m[6] != "") || (m[3] != "" && m[5] != "" && m[4] == "") {
		return c, fmt.Errorf("%q is not a check such as accuracy >= 0.85, or score >= baseline - 0.01", text)
	}
	if c = (Condition{Quantity: m[1], Operator: m[2], Reference: m[3]}); m[5] != "" {
		if c.Offset, err = strconv.ParseFloat(m[4]+m[5], 64); err != nil {
			return c, fmt.Errorf("%q is not a number", m[5])
		}
	}
	scores := slices.Concat([]string{Score}, eval.Metrics(plugin.Classification), eval.Metrics(plugin.Regression), eval.Metrics(plugin.OneClass))
	references, isScore := []string{ReferenceBaseline, ReferenceEarlier}, slices.Contains(scores, c.Quantity)
	if isScore {
		references = append(references, ReferenceConstant, ReferenceLabelSimilarity, ReferenceSeedsOnly)
	}
	if m[6] != "" {
		c.Offset /= 100
	}
	switch {
	case !isScore && !slices.Contains(Counts(), c.Quantity):
		return c, fmt.Errorf("unknown quantity %q; %s", c.Quantity, Choices(c.Quantity, append(scores, Counts()...)))
	case c.Reference != "" && !slices.Contains(references, c.Reference):
		return c, fmt.Errorf("%s cannot be compared with %q; %s", c.Quantity, c.Reference, Choices(c.Reference, references))
	case isScore && math.Abs(c.Offset) > 1 && m[6] == "":
		return c, fmt.Errorf("scores are fractions; write %s%% or %g", m[5], math.Abs(c.Offset)/100)
	case !isScore && m[6] != "":
		return c, fmt.Errorf("%s is a count, not a percentage", c.Quantity)
	}
	return c, nil
}

type limitKeys struct {
	Budget     Budget      `json:"budget"`
	Thresholds []Threshold `json:"thresholds"`
}

func (e *Experiment) readLimits(layers []*layer) error {
	e.outer = &Document{origins: map[string]origin{}, schemas: &schemas{}}
	merged, err := e.outer.combine(layers, func(key string) bool { return key == "budget" || key == "thresholds" })
	if err != nil {
		return err
	}
	var limits limitKeys
	data, err := (&easer{Document: e.outer}).conform("", merged, e.outer.schemas.source(limits), nil)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &limits); err != nil {
		return e.Errorf("budget", "%v", err)
	}
	var faults []error
	if e.Budget, e.Thresholds = limits.Budget, limits.Thresholds; e.Budget.Time != "" && e.Budget.Duration() <= 0 {
		faults = append(faults, e.Errorf("budget.time", "%q is not a time such as 90s, 30m or 2h", e.Budget.Time))
	}
	for i := range e.Thresholds {
		t := &e.Thresholds[i]
		if t.Condition, err = parseCondition(t.Check); err == nil && (t.Reference == ReferenceEarlier) != (t.Earlier != "") {
			err = errors.New("a check against earlier and the key earlier go together, as in {check: score >= earlier - 0.01, earlier: results/main}")
		}
		if err != nil {
			faults = append(faults, e.Errorf(ThresholdKey(i), "%v", err))
		}
	}
	return errors.Join(faults[:min(len(faults), maxFaults)]...)
}

// ThresholdKey returns the key of threshold i.
func ThresholdKey(i int) string { return fmt.Sprint("thresholds.", i) }
