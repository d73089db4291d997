package e2e

// These tests run the core in their own process, so that they can make its file operations fail.

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/langkern/langkern/core/host"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/core/spec"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

// planned returns a sweep with no cache, so that only its checkpoints can carry work over.
func planned(t testing.TB, name string, sets ...string) *runner.Sweep {
	t.Helper()
	getenv := func(name string) string { return map[string]string{"HF_HUB_OFFLINE": "1"}[name] }
	config := check.Must(host.ConfigOf(t.Context(), filepath.Join(bin, "langkern")))(t)
	config.Getenv = getenv
	h := check.Must(host.Start(t.Context(), config))(t)
	t.Cleanup(h.Close)
	r := &runner.Runner{Host: h, Getenv: getenv, Progress: func(runner.Progress) {}}
	return check.Must(r.Sweep(t.Context(), check.Must(spec.Load(name, sets))(t)))(t)
}

// complete runs a sweep to its end, and returns its folder.
func complete(t *testing.T, s *runner.Sweep, dir string) string {
	t.Helper()
	for _, r := range check.Must(s.Run(t.Context(), runner.Options{Folder: result.Folder{Dir: dir}}))(t).Runs {
		if r.Status != result.Done {
			t.Fatalf("got %+v", r)
		}
	}
	return dir
}

// stopped returns a folder in which the disk filled up just after a run's checkpoint of some steps.
func stopped(t *testing.T, s *runner.Sweep, steps int) (dir, checkpoint string) {
	t.Helper()
	dir, written := t.TempDir(), 0
	_, err := s.Run(t.Context(), runner.Options{Folder: result.Folder{Dir: dir, Fault: func(operation, path string) error {
		if written > steps && operation == "create" {
			return syscall.ENOSPC
		} else if operation == "rename" && filepath.Base(path) == result.CheckpointFile {
			written++
		}
		return nil
	}}})
	check.Fails(t, err, "no space left")
	return dir, filepath.Join(dir, s.Summary.Runs[0].Dir, result.CheckpointFile)
}

func TestARunResumesAfterAnyFileOperationFails(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := planned(t, tiny, "chain.steps=2", "seeds.per_class=2", "chain.accept=all")
	want := outcomeOf(t, complete(t, s, t.TempDir()))
	// Every operation fails once by itself. From every fifth, the disk also stays full.
	for lasting, stride := range map[bool]int{false: 1, true: 5} {
		kinds := map[string]bool{}
		for target, reached := 0, true; reached; target += stride {
			var mu sync.Mutex
			var failed string
			dir, count := t.TempDir(), 0
			summary, err := s.Run(t.Context(), runner.Options{Folder: result.Folder{Dir: dir, Fault: func(operation, path string) error {
				mu.Lock()
				defer mu.Unlock()
				if count++; count == target+1 {
					failed, kinds[operation] = operation+" "+filepath.Base(path), true
				}
				if count == target+1 || (lasting && count > target) {
					return syscall.ENOSPC
				}
				return nil
			}}})
			reached = failed != ""
			// Only a line of the log, or the page's view of a run, may be lost without a failure.
			if unnoticed := err == nil && summary.Runs[0].Status == result.Done; reached && unnoticed && failed != "append "+result.LogFile {
				if !strings.Contains(string(check.Must(os.ReadFile(filepath.Join(dir, "report.html")))(t)), "no space left") {
					t.Errorf("nothing said that this failed: %s", failed)
				}
			}
			if want.expect(t, complete(t, s, dir)); t.Failed() {
				t.Fatalf("that was after operation %d failed: %s", target, failed)
			}
		}
		if len(kinds) != 9 && !lasting {
			t.Errorf("the only operations were %v", kinds)
		}
	}
}

func TestEveryKindOfRunGoesOnFromItsCheckpoint(t *testing.T) {
	for _, c := range [][2]string{
		{offline, ""}, {offline, "solver.plugin=gp"}, {offline, "solver.plugin=falkon;solver.landmarks=9;chain.combine=average"},
		{offline, "kernel.plugin=nystrom;solver.plugin=smoother;chain.max_support=9"}, {offline, "search.kernel={plugin: [linear, fourier, tfidf]}"},
		{offline, oneClass}, {offline, "chain.reference=own;chain.probability=true;features.0.standardize=coordinates"},
		{tiny, "chain.steps=40;chain.accept=all"}, {pairs, "solver.multiclass=ovo;" + completion}, {pairs, regression + ";solver.plugin=svr"},
	} {
		t.Run(c[1], func(t *testing.T) {
			t.Parallel()
			s := planned(t, c[0], split(c[1])...)
			whole := complete(t, s, t.TempDir())
			want, calls := outcomeOf(t, whole), check.Must(result.Open(result.Folder{Dir: whole}))(t).Runs[0].Usage.Calls
			for _, steps := range []int{0, 3, 4, 5} {
				dir, _ := stopped(t, s, steps)
				if want.expect(t, complete(t, s, dir)); !strings.Contains(logs(t, dir), fmt.Sprintf(`"steps":%d,`, steps)) {
					t.Errorf("it did not resume after %d steps", steps)
				}
				// Only the step that was lost may be paid for twice.
				if again := check.Must(result.Open(result.Folder{Dir: dir}))(t).Runs[0].Usage.Calls; steps == 3 && c[0] == tiny && again > calls+8 {
					t.Errorf("it made %d calls, and %d without a stop", again, calls)
				}
			}
		})
	}
}

func TestADamagedCheckpointIsNeverMisread(t *testing.T) {
	t.Parallel()
	s := planned(t, offline, "features.0.embedder.dimensions=16", "chain.count=1")
	want := outcomeOf(t, complete(t, s, t.TempDir()))
	dir, path := stopped(t, s, 2)
	data := check.Must(os.ReadFile(path))(t)
	sound := check.Must(trace.DecodeCheckpoint(data))(t)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if got, err := trace.DecodeCheckpoint(damaged); err == nil && !reflect.DeepEqual(got, sound) {
				t.Fatalf("damage at byte %d was read as another state", i)
			}
		}
	}

	check.OK(t, os.WriteFile(path, data[:len(data)/2], 0o666))
	got := outcomeOf(t, complete(t, s, dir))
	if _, err := os.Stat(path + ".damaged"); err != nil || !reflect.DeepEqual(got.Traces, want.Traces) || !strings.Contains(got.Summary.Runs[0].Notes[0], "checkpoint was damaged") {
		t.Errorf("%v; got %+v", err, got.Summary.Runs[0])
	}
}

func TestANewerCheckpointIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := planned(t, offline)
	dir, path := stopped(t, s, 1)
	var newer bytes.Buffer
	archive := zip.NewWriter(&newer)
	check.Must(io.WriteString(check.Must(archive.Create("state.json"))(t), `{"format": 99, "chains": "in another shape"}`))(t)
	check.OK(t, errors.Join(archive.Close(), os.WriteFile(path, newer.Bytes(), 0o666)))
	_, err := newAccount(t).do("", "run", offline, "--out", dir)
	if check.Fails(t, err, "exit status 2", "checkpoint.zip has format 99"); !bytes.Equal(check.Must(os.ReadFile(path))(t), newer.Bytes()) {
		t.Error("it was changed")
	}
}

// failWriting runs a sweep in which one of each run's files cannot be written.
func failWriting(t *testing.T, s *runner.Sweep, dir, name string) {
	t.Helper()
	fault := func(operation, path string) error {
		if operation == "create" && filepath.Base(path) == name {
			return syscall.ENOSPC
		}
		return nil
	}
	summary := check.Must(s.Run(t.Context(), runner.Options{Folder: result.Folder{Dir: dir, Fault: fault}}))(t)
	if got := summary.Runs[0].Status; got != result.Failed {
		t.Fatalf("the run is %s, want failed", got)
	}
}
