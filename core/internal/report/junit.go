package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"

	"github.com/langkern/langkern/core/internal/store"
)

// junitReport is junit.xml, which CI systems show as a list of tests.
type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// writeJUnit writes a test case for each run and for each threshold.
func (v *view) writeJUnit(out io.Writer) error {
	runs := v.runsSuite()
	thresholds := v.thresholdsSuite()
	report := junitReport{
		junitCounts: junitCounts{
			Name:     v.Name,
			Tests:    runs.Tests + thresholds.Tests,
			Failures: thresholds.Failures,
			Errors:   runs.Errors,
		},
		Suites: []junitSuite{runs, thresholds},
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return err
}

// add adds a case to the suite and to its counts.
func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// runsSuite counts a failed run as an error, and a stopped one as skipped.
func (v *view) runsSuite() junitSuite {
	suite := junitSuite{junitCounts: junitCounts{Name: "runs"}}
	for _, r := range v.Runs {
		variant := cmp.Or(r.Params.Name(v.Keys), r.Task)
		c := junitCase{
			Name:  fmt.Sprintf("%s, seed %d", variant, r.Seed),
			Class: r.Task,
			Time:  fmt.Sprintf("%.3f", r.Seconds),
		}
		switch r.Status {
		case store.Failed:
			c.Error = &junitMessage{r.Error}
		case store.Stopped:
			c.Skipped = &junitMessage{cmp.Or(r.Error, "it was stopped")}
		default:
			c.Output = fmt.Sprintf("run %s: %s %s", r.ID, r.Metric, percentText(r.Score))
		}
		suite.add(c)
	}
	return suite
}

// thresholdsSuite counts a missed threshold as a failure, and one that applies to no variant as skipped.
func (v *view) thresholdsSuite() junitSuite {
	suite := junitSuite{junitCounts: junitCounts{Name: "thresholds"}}
	for _, g := range v.Gates {
		variant := v.Variants[g.Variant]
		message := thresholdMessage(g)
		c := junitCase{Name: g.Check + " for " + variant.Title(), Class: variant.Task, Time: "0", Output: message}
		switch g.Outcome {
		case store.Missed:
			c.Failure = &junitMessage{message}
		case store.Skipped:
			c.Skipped = &junitMessage{message}
		}
		suite.add(c)
	}
	for _, why := range v.DroppedThresholds {
		suite.add(junitCase{Name: why, Class: v.Name, Time: "0", Skipped: &junitMessage{why}})
	}
	return suite
}

func thresholdMessage(g store.Gate) string {
	if g.Why != "" {
		return g.Why
	}
	observed := quantityCell(g.Quantity, g.Observed).Text
	bound := quantityCell(g.Quantity, g.Bound).Text
	return fmt.Sprintf("observed %s, and needed %s %s", observed, g.Operator, bound)
}
