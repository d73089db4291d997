package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"

	"github.com/langkern/langkern/core/result"
)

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

// junit writes a test case for each run and each gate.
func (s *study) junit(out io.Writer) error {
	runs, gates := junitSuite{junitCounts: junitCounts{Name: "runs"}}, junitSuite{junitCounts: junitCounts{Name: "thresholds"}}
	for _, r := range s.Runs {
		c := junitCase{Name: fmt.Sprintf("%s, seed %d", cmp.Or(r.Params.Name(s.Keys), r.Task), r.Seed), Class: r.Task, Time: fmt.Sprintf("%.3f", r.Seconds)}
		switch r.Status {
		case result.Failed:
			c.Error, runs.Errors = &junitMessage{r.Error}, runs.Errors+1
		case result.Stopped:
			c.Skipped, runs.Skipped = &junitMessage{cmp.Or(r.Error, "it was stopped")}, runs.Skipped+1
		default:
			c.Output = fmt.Sprintf("run %s: %s %s", r.ID, r.Metric, percent(r.Score))
		}
		runs.Cases = append(runs.Cases, c)
	}
	for _, g := range s.Gates {
		v := s.Variants[g.Variant]
		said := cmp.Or(g.Why, fmt.Sprintf("observed %s, and needed %s %s", gateValue(g, g.Observed).Text, g.Operator, gateValue(g, g.Bound).Text))
		c := junitCase{Name: g.Check + " for " + v.Title(), Class: v.Task, Time: "0", Output: said}
		switch g.Outcome {
		case result.Missed:
			c.Failure, gates.Failures = &junitMessage{said}, gates.Failures+1
		case result.Skipped:
			c.Skipped, gates.Skipped = &junitMessage{said}, gates.Skipped+1
		}
		gates.Cases = append(gates.Cases, c)
	}
	for _, why := range s.Dropped {
		gates.Cases = append(gates.Cases, junitCase{Name: why, Class: s.Name, Time: "0", Skipped: &junitMessage{why}})
		gates.Skipped++
	}
	runs.Tests, gates.Tests = len(runs.Cases), len(gates.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: junitCounts{s.Name, runs.Tests + gates.Tests, gates.Failures, runs.Errors}, Suites: []junitSuite{runs, gates}}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	}
	return err
}
