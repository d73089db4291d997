package spec

// This file has the keys for learning from the user's rows: judge, and what task.unlabelled turns on.

import (
	"encoding/json"

	"github.com/invopop/jsonschema"

	"github.com/langkern/langkern/core/internal/chain"
	"github.com/langkern/langkern/internal/contract"
)

const (
	// JudgeKey is the key of the judge.
	JudgeKey = "judge"
	// noJudge is the plugin that stands for having no judge.
	noJudge = "none"
	// rowsPart follows the default stack in a spec that has task.unlabelled.
	rowsPart = "teachers/default"
	// UsualSample is how many rows of task.unlabelled are used, unless its key sample says otherwise.
	UsualSample = 2000
	usualBudget = 100
)

// Judge is a judge's plugin, and how much the core asks of it.
type Judge struct {
	Component
	JudgeKeys
}

// JudgeKeys are the keys under judge that are the core's, not the plugin's.
type JudgeKeys struct {
	// Budget is the most texts that the judge is asked about in training.
	Budget int `json:"budget" jsonschema:"minimum=0,maximum=2000"`
	// BaselineRows is how many evaluation rows it is also asked about, to score it alone.
	BaselineRows int `json:"baseline_rows,omitempty" jsonschema:"minimum=0"`
}

// judgeKeys has the JSON names of the fields of [JudgeKeys].
var judgeKeys = []string{"budget", "baseline_rows"}

// JSONSchema implements the schema generator's interface.
func (Judge) JSONSchema() *jsonschema.Schema { return componentSchema(JudgeKeys{}) }

// MarshalJSON implements [json.Marshaler].
func (j Judge) MarshalJSON() ([]byte, error) { return joinObjects(j.Component, j.JudgeKeys) }

// UnmarshalJSON implements [json.Unmarshaler].
func (j *Judge) UnmarshalJSON(data []byte) error {
	if err := j.Component.UnmarshalJSON(data); err != nil {
		return err
	}
	for _, key := range judgeKeys {
		delete(j.Options, key)
	}
	j.Budget = usualBudget
	return json.Unmarshal(data, &j.JudgeKeys)
}

// Teaches reports whether a run has the stage in which a teacher labels the user's rows, or a judge is asked.
func (s Spec) Teaches() bool { return s.Task.Unlabelled != nil || s.Judge != nil }

// dropUnusedTeaching clears the keys that have no effect in this spec. They then change neither its text nor its ID.
func (s *Spec) dropUnusedTeaching() {
	if s.Judge != nil && s.Judge.Plugin == noJudge {
		s.Judge = nil
	}
	if s.Judge == nil {
		s.Chain.Pick = ""
	}
	if !s.Teaches() {
		s.Teacher = chain.Teaching{}
	}
}

// hasUnlabelled reports whether a merged spec has task.unlabelled.
func hasUnlabelled(merged map[string]any) bool {
	task, _ := merged["task"].(map[string]any)
	return task["unlabelled"] != nil
}

func (c *specChecker) checkTeaching() {
	if c.Spec.Task.Type == contract.Classification {
		return
	}
	if c.Spec.Task.Unlabelled != nil {
		c.fail(UnlabelledKey, "is for classification; for a task of type %s, use the proposer pool", c.Spec.Task.Type)
	} else if c.Spec.Judge != nil {
		c.fail(JudgeKey, "chooses among classes, and a task of type %s has none", c.Spec.Task.Type)
	}
}
