package store

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

// memoryBucket is a [Storage] that holds each file's content by its address.
type memoryBucket map[string][]byte

func (b memoryBucket) Get(path string) ([]byte, error) {
	if _, found := b[path]; !found {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return b[path], nil
}

func (b memoryBucket) Put(path string, data []byte) error {
	b[path] = slices.Clone(data)
	return nil
}

func (b memoryBucket) Has(path string) (bool, error) {
	_, found := b[path]
	return found, nil
}

func (b memoryBucket) Remove(path string) error {
	delete(b, path)
	return nil
}

func (b memoryBucket) Move(from, to string) error {
	data, err := b.Get(from)
	if err != nil {
		return err
	}
	b[to] = data
	return b.Remove(from)
}

func (b memoryBucket) List(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	for path, data := range b {
		if name, within := strings.CutPrefix(path, dir+"/"); within {
			sizes[name] = int64(len(data))
		}
	}
	return sizes, nil
}

func onDisk(t *testing.T) Folder { return Folder{Dir: t.TempDir()} }

func inBucket() Folder { return Folder{Dir: "s3://bucket/results", Bucket: memoryBucket{}} }

// inBothPlaces runs a test with a folder on the disk, and again with one in a bucket.
func inBothPlaces(t *testing.T, test func(*testing.T, Folder)) {
	t.Run("disk", func(t *testing.T) { test(t, onDisk(t)) })
	t.Run("bucket", func(t *testing.T) { test(t, inBucket()) })
}

func put(t *testing.T, f Folder, name, content string) {
	t.Helper()
	check.OK(t, f.WriteBytes(name, []byte(content)))
}

func get(t *testing.T, f Folder, name string) string {
	t.Helper()
	return string(check.Must(f.ReadFile(name))(t))
}

func fileNames(t *testing.T, f Folder) []string {
	t.Helper()
	return slices.Sorted(maps.Keys(check.Must(f.List())(t)))
}

func wantErrorIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want one that wraps %q", err, want)
	}
}

func wantErrorType[E error](t *testing.T, err error) {
	t.Helper()
	if want, ok := errors.AsType[E](err); !ok {
		t.Errorf("got the error %v, want a %T", err, want)
	}
}

var errInjected = errors.New("the disk is full")

// failing returns the same folder, in which one kind of operation fails on every path with the given suffix.
func failing(f Folder, operation, suffix string) Folder {
	f.Fault = func(attempted, path string) error {
		if attempted == operation && strings.HasSuffix(path, suffix) {
			return errInjected
		}
		return nil
	}
	return f
}

func TestFilesAreWrittenListedRenamedAndRemoved(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		put(t, f, "a.txt", "one")
		put(t, f.In("runs"), "b.txt", "three")
		check.DeepEqual(t, "the list", check.Must(f.List())(t), map[string]int64{"a.txt": 3, "runs/b.txt": 5})

		check.OK(t, f.Rename("a.txt", "new/c.txt"))
		check.DeepEqual(t, "the renamed file", get(t, f, "new/c.txt"), "one")
		check.DeepEqual(t, "having the old name", f.Has("a.txt"), false)

		check.OK(t, f.Remove("runs/b.txt"))
		check.DeepEqual(t, "the files left", fileNames(t, f), []string{"new/c.txt"})
	})
}

func TestAMissingFileIsAnErrorOnlyToRead(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		_, err := f.ReadFile("none")
		wantErrorIs(t, err, fs.ErrNotExist)
		check.OK(t, f.Remove("none"))
		check.DeepEqual(t, "the files of a missing folder", len(fileNames(t, f.In("none"))), 0)
	})
}

func TestAPathInABucketKeepsItsScheme(t *testing.T) {
	check.DeepEqual(t, "the path", inBucket().In("runs/").Path("a/b"), "s3://bucket/results/runs/a/b")
	check.DeepEqual(t, "the folder's own path", inBucket().Path("."), "s3://bucket/results")
}

func TestAWriteWhoseContentFailsLeavesTheOldFile(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, f Folder) {
		put(t, f, "a.txt", "old")
		err := f.Write("a.txt", func(w io.Writer) error {
			check.Must(io.WriteString(w, "half of the n"))(t)
			return errInjected
		})
		wantErrorIs(t, err, errInjected)
		check.DeepEqual(t, "the content", get(t, f, "a.txt"), "old")
		check.DeepEqual(t, "the files", fileNames(t, f), []string{"a.txt"})
	})
}

func TestAWriteThatTheDiskFailsLeavesTheOldFile(t *testing.T) {
	for _, operation := range []string{"create", "write", "sync", "rename"} {
		t.Run(operation, func(t *testing.T) {
			f := onDisk(t)
			put(t, f, "a.txt", "old")
			wantErrorIs(t, failing(f, operation, "").WriteBytes("a.txt", []byte("new")), errInjected)
			check.DeepEqual(t, "the content", get(t, f, "a.txt"), "old")
			check.DeepEqual(t, "the files", fileNames(t, f), []string{"a.txt"})
		})
	}
}

func TestAFolderIsClaimedByOneAtATime(t *testing.T) {
	f := onDisk(t).In("new")
	release := check.Must(f.Claim())(t)
	_, err := f.Claim()
	check.Fails(t, err, "another langkern is writing")
	wantErrorType[*FolderError](t, err)

	release()
	releaseAgain := check.Must(f.Claim())(t)
	releaseAgain()
}

func TestClaimingRemovesOnlyLangkernsTemporaryFiles(t *testing.T) {
	f := onDisk(t)
	check.File(t, f.Dir, ".summary.json.langkern-ABCDEFGHIJ.tmp", "half")
	check.File(t, f.Dir, "mine.tmp", "notes")
	release := check.Must(f.Claim())(t)
	defer release()
	check.DeepEqual(t, "the files", fileNames(t, f), []string{lockFile, "mine.tmp"})
}

func TestABucketCannotBeClaimed(t *testing.T) {
	_, err := inBucket().Claim()
	check.Fails(t, err, "only workers write to a bucket")
	wantErrorType[*FolderError](t, err)
}

func TestOnlyEmptyFoldersArePruned(t *testing.T) {
	f := onDisk(t)
	put(t, f, "full/a.txt", "one")
	check.OK(t, os.MkdirAll(f.Path("empty/inner"), 0o777))
	f.RemoveEmptyDirs()
	check.DeepEqual(t, "having the empty folder", f.Has("empty"), false)
	check.DeepEqual(t, "having the file", f.Has("full/a.txt"), true)
}

func TestAppendingStartsANewLineOnlyAfterOneThatWasCutShort(t *testing.T) {
	for before, want := range map[string]string{
		"":         "next\n",
		"whole\n":  "whole\nnext\n",
		"cut shor": "cut shor\nnext\n",
	} {
		f := onDisk(t)
		put(t, f, LogFile, before)
		w := check.Must(f.Append(LogFile))(t)
		check.Must(io.WriteString(w, "next\n"))(t)
		check.OK(t, w.Close())
		check.DeepEqual(t, "the log", get(t, f, LogFile), want)
	}
}

func TestBackupsOfDifferentContentDoNotReplaceEachOther(t *testing.T) {
	f := inBucket()
	put(t, f, "a.txt", "one")
	first := check.Must(f.BackUp("a.txt"))(t)
	put(t, f, "a.txt", "two")
	second := check.Must(f.BackUp("a.txt"))(t)
	check.DeepEqual(t, "the first backup", get(t, f, first), "one")
	check.DeepEqual(t, "the second backup", get(t, f, second), "two")
}
