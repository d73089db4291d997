package export

// This file copies a sweep's runs to MLflow. The sweep is an experiment there, and each run keeps its settings as
// parameters and its numbers as metrics. No text of any row is sent.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/langkern/langkern/core/internal/spec"
	"github.com/langkern/langkern/core/internal/store"
)

// object is a JSON object.
type object = map[string]any

// keyValue is a parameter or a tag.
type keyValue struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// sourceTag identifies the run that a copy was made from, so that a second export updates the copy and adds no other.
const sourceTag = "langkern.source"

// Export copies the finished runs of a result folder, and returns their number.
func (m MLflow) Export(ctx context.Context, f store.Folder, s *store.Summary) (int, error) {
	experiment, err := m.findExperiment(ctx, s.Name)
	if err != nil {
		return 0, err
	}
	copies, err := m.findCopies(ctx, experiment)
	if err != nil {
		return 0, err
	}

	runs := finishedRuns(s)
	for _, r := range runs {
		provenance, err := store.Read[store.Provenance](f.In(r.Dir), store.ProvenanceFile)
		if err != nil {
			return 0, err
		}
		id := copies[r.source()]
		if id == "" {
			if id, err = m.createRun(ctx, experiment, r, provenance); err != nil {
				return 0, err
			}
		}
		if err := m.fillRun(ctx, id, r, provenance.Started); err != nil {
			return 0, fmt.Errorf("run %s: %w", r.ID, err)
		}
	}
	return len(runs), nil
}

func (r variantRun) source() string { return shorten(r.ID + " " + r.variant.Title()) }

// findExperiment returns an experiment's ID, and creates it if it is new.
func (m MLflow) findExperiment(ctx context.Context, name string) (string, error) {
	type experiment struct {
		ID string `json:"experiment_id"`
	}
	var found struct{ Experiment experiment }
	err := m.get(ctx, "experiments/get-by-name", url.Values{"experiment_name": {name}}, &found)
	if failure, ok := errors.AsType[serverError](err); ok && failure.Code == "RESOURCE_DOES_NOT_EXIST" {
		err = m.post(ctx, "experiments/create", object{"name": name}, &found.Experiment)
	}
	return found.Experiment.ID, err
}

// mlflowRun is the part of a run that is read back.
type mlflowRun struct {
	Info struct {
		ID string `json:"run_id"`
	}
	Data struct{ Tags []keyValue }
}

// findCopies returns the IDs of an experiment's runs, by their source.
func (m MLflow) findCopies(ctx context.Context, experiment string) (map[string]string, error) {
	copies := map[string]string{}
	request := object{"experiment_ids": []string{experiment}, "max_results": 500}
	for {
		var page struct {
			Runs []mlflowRun
			Next string `json:"next_page_token"`
		}
		if err := m.post(ctx, "runs/search", request, &page); err != nil {
			return nil, err
		}
		for _, run := range page.Runs {
			for _, tag := range run.Data.Tags {
				if tag.Key == sourceTag {
					copies[tag.Value] = run.Info.ID
				}
			}
		}
		if page.Next == "" {
			return copies, nil
		}
		request["page_token"] = page.Next
	}
}

func (m MLflow) createRun(ctx context.Context, experiment string, r variantRun, p *store.Provenance) (string, error) {
	var created struct{ Run mlflowRun }
	err := m.post(ctx, "runs/create", object{
		"experiment_id": experiment,
		"run_name":      fmt.Sprintf("%.200s, seed %d", r.variant.Title(), r.Seed),
		"start_time":    p.Started.UnixMilli(),
		"tags": []keyValue{
			{Key: sourceTag, Value: r.source()},
			{Key: "langkern.run_id", Value: r.ID},
			{Key: "langkern.version", Value: p.Langkern},
		},
	}, &created)
	return created.Run.Info.ID, err
}

// fillRun may be repeated. MLflow ignores a parameter that it has already, and a metric with the same time and value.
func (m MLflow) fillRun(ctx context.Context, id string, r variantRun, started time.Time) error {
	const maxParamsInBatch = 100
	for params := range slices.Chunk(r.params(), maxParamsInBatch) {
		if err := m.post(ctx, "runs/log-batch", object{"run_id": id, "params": params}, nil); err != nil {
			return err
		}
	}

	ended := started.Add(time.Duration(r.Seconds * float64(time.Second))).UnixMilli()
	var metrics []object
	for _, measure := range r.measures() {
		metrics = append(metrics, object{"key": measure.name, "value": measure.value, "timestamp": ended})
	}
	if err := m.post(ctx, "runs/log-batch", object{"run_id": id, "metrics": metrics}, nil); err != nil {
		return err
	}
	return m.post(ctx, "runs/update", object{"run_id": id, "status": "FINISHED", "end_time": ended}, nil)
}

var refusedInParamName = regexp.MustCompile(`[^\pL\pN_. -]`)

// params returns the run's identity, with its swept values as the report writes them.
func (r variantRun) params() []keyValue {
	values := map[string]string{}
	maps.Copy(values, r.variant.Identity)
	for key, value := range r.variant.Params {
		values[key] = spec.Text(value)
	}
	values["task"] = cmp.Or(values["task"], r.variant.Task)
	values["seed"] = fmt.Sprint(r.Seed)

	var params []keyValue
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := fmt.Sprintf("%.250s", refusedInParamName.ReplaceAllString(key, "_"))
		params = append(params, keyValue{Key: name, Value: shorten(values[key])})
	}
	return params
}

// shorten cuts a value to the length that every version of MLflow takes.
func shorten(value string) string { return fmt.Sprintf("%.500s", value) }
