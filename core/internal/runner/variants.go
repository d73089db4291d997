package runner

import (
	"slices"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// nameVariants names each variant by its swept values, and returns the keys that it used. It leaves out any key that
// only chooses the task, so that a variant has the same name in every task.
func nameVariants(variants []store.Variant, sweptKeys []string) []string {
	keys := slices.DeleteFunc(slices.Clone(sweptKeys), func(key string) bool {
		return onlyChoosesTask(variants, key)
	})
	for i := range variants {
		variants[i].Name = variants[i].Params.Name(keys)
	}
	return keys
}

// onlyChoosesTask reports whether there are several tasks, and a key's values match them one to one.
func onlyChoosesTask(variants []store.Variant, key string) bool {
	taskOfValue := map[string]string{}
	valueOfTask := map[string]string{}
	for _, v := range variants {
		value := spec.Text(v.Params[key])
		if task, known := taskOfValue[value]; known && task != v.Task {
			return false
		}
		if other, known := valueOfTask[v.Task]; known && other != value {
			return false
		}
		taskOfValue[value] = v.Task
		valueOfTask[v.Task] = value
	}
	return len(taskOfValue) > 1
}

// chooseBaselines gives each variant the one that it is compared with. wanted is sweep.baseline, and may be nil.
//
// A variant's baseline is of the same task. Among the variants that match wanted, it is the one that shares most of
// the variant's values, and the first of those if several do. If none matches, it is the task's first variant.
func chooseBaselines(variants []store.Variant, wanted spec.Params) {
	firstOfTask := map[string]int{}
	matchesOfTask := map[string][]int{}
	values := make([]map[string]string, len(variants))
	for i, v := range variants {
		if _, known := firstOfTask[v.Task]; !known {
			firstOfTask[v.Task] = i
		}
		if wanted != nil && v.Params.Match(wanted) {
			variants[i].IsChosenBaseline = true
			matchesOfTask[v.Task] = append(matchesOfTask[v.Task], i)
		}
		values[i] = valuesAsText(v.Params)
	}

	for i, v := range variants {
		baseline := firstOfTask[v.Task]
		mostShared := -1
		for _, j := range matchesOfTask[v.Task] {
			if shared := countShared(values[i], values[j]); shared > mostShared {
				baseline = j
				mostShared = shared
			}
		}
		if baseline != i && !v.IsChosenBaseline {
			variants[i].Baseline = &baseline
		}
	}
}

func valuesAsText(params spec.Params) map[string]string {
	texts := map[string]string{}
	for key, value := range params {
		texts[key] = spec.Text(value)
	}
	return texts
}

// countShared counts the keys of a that have the same value in b.
func countShared(a, b map[string]string) int {
	shared := 0
	for key, value := range a {
		if b[key] == value {
			shared++
		}
	}
	return shared
}
