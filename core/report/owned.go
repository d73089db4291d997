package report

// This file knows which of a result folder's reports langkern wrote, so that it replaces and deletes
// no others.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/internal/checksum"
)

// writtenFile lists the summary's and the report's files with their checksums.
const writtenFile = "written.json"

// written is the content of writtenFile.
type written struct {
	Format int `json:"format"`
	// Files has each file's new checksum, and that of the content which it replaces. The list is saved
	// before the files are, so both are langkern's own if a command is killed in between.
	Files map[string][]string `json:"files"`
	// guessed says that the folder is from before there was such a list.
	guessed bool
}

// files are contents by their names, from the result folder.
type files map[string][]byte

func (t Target) readWritten() (written, error) {
	content, err := t.Folder.ReadFile(writtenFile)
	if errors.Is(err, fs.ErrNotExist) {
		return t.guessWritten()
	}
	if err != nil {
		return written{}, err
	}
	var w written
	err = json.Unmarshal(content, &w)
	switch {
	case w.Format > result.Format:
		return w, &result.NewerError{Path: t.Folder.Path(writtenFile), Format: w.Format, Ours: result.Format}
	case err == nil && w.Format > 0 && w.Files != nil:
		return w, nil
	case t.Force:
		return written{}, nil
	}
	return w, refusal("%s is damaged, or was not written by langkern", t.Folder.Path(writtenFile))
}

// guessWritten stands in for the list in a folder that has none. If the folder has a summary, its
// report is drawn again, and the files that come out the same are langkern's.
func (t Target) guessWritten() (written, error) {
	old, err := t.oldSummary()
	if old == nil {
		return written{}, err
	}
	drawn, err := draw(t.Folder, old)
	if err != nil {
		return written{}, err
	}
	data, err := old.Files()
	if err != nil {
		return written{}, err
	}
	maps.Copy(drawn, data)
	w := written{Files: map[string][]string{}, guessed: true}
	for name, content := range drawn {
		w.Files[name] = []string{checksum.Of(content)}
	}
	return w, nil
}

// onDisk returns a file's checksum, or "" if it is not there.
func (t Target) onDisk(name string) (string, error) {
	content, err := t.Folder.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return checksum.Of(content), err
}

// foreign returns those of the named files that are there, and are not as langkern left them. A file
// that already has its next content does not count.
func (t Target) foreign(w written, next files) (names []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(next)) {
		sum, err := t.onDisk(name)
		if err != nil {
			return nil, err
		}
		if sum == "" {
			continue
		}
		if t.isInput(name) {
			return nil, &result.FolderError{Err: fmt.Errorf(
				"%s is read by this command, and the report would replace it; choose another folder with --out",
				t.Folder.Path(name))}
		}
		if !slices.Contains(w.Files[name], sum) && sum != checksum.Of(next[name]) {
			names = append(names, name)
		}
	}
	return names, nil
}

func (t Target) isInput(name string) bool {
	info, err := os.Stat(t.Folder.Path(name))
	return err == nil && slices.ContainsFunc(t.Inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

// checkReplaceable refuses to replace files that the user wrote or edited. Where it can only guess
// which those are, it returns them instead, so that copies can be kept.
func (t Target) checkReplaceable(w written, next files) (doubtful []string, _ error) {
	names, err := t.foreign(w, next)
	if err != nil || len(names) == 0 || t.Force {
		return nil, err
	}
	if w.guessed {
		return names, nil
	}
	return nil, refusal("%s has files that you wrote or edited, and that the report would replace: %s",
		t.Folder.Dir, strings.Join(names, ", "))
}

// install writes files to a folder, which is the target's own or a draft of it. It then removes
// the target's earlier files that stale names, unless they were edited.
func (t Target) install(to result.Folder, next files, stale func(name string) bool) error {
	w, err := t.readWritten()
	if err != nil {
		return err
	}
	doubtful, err := t.checkReplaceable(w, next)
	if err != nil {
		return err
	}
	for _, name := range doubtful {
		if _, err := t.Folder.KeepCopy(name); err != nil {
			return err
		}
	}
	own, err := t.unedited(w)
	if err != nil {
		return err
	}
	list := written{Format: result.Format, Files: map[string][]string{}}
	maps.Copy(list.Files, w.Files)
	maps.DeleteFunc(list.Files, func(name string, _ []string) bool { return !t.Folder.Has(name) })
	for name, content := range next {
		list.Files[name] = []string{checksum.Of(content)}
		if own[name] != "" {
			list.Files[name] = slices.Compact(append(list.Files[name], own[name]))
		}
	}
	if err := to.WriteJSON(writtenFile, list); err != nil {
		return err
	}
	if err := next.write(to); err != nil {
		return err
	}
	for name := range own {
		if _, replaced := next[name]; replaced || !stale(name) || t.isInput(name) {
			continue
		}
		if err := t.remove(name); err != nil {
			return err
		}
	}
	return nil
}

// unedited returns the checksums of the listed files that are still as langkern wrote them.
func (t Target) unedited(w written) (map[string]string, error) {
	own := map[string]string{}
	for name, sums := range w.Files {
		if !fs.ValidPath(name) {
			continue // a list from elsewhere may not reach outside its folder
		}
		sum, err := t.onDisk(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(sums, sum) {
			own[name] = sum
		}
	}
	return own, nil
}

// remove removes a file, and the folders that it leaves empty.
func (t Target) remove(name string) error {
	err := t.Folder.Remove(name)
	for dir := path.Dir(name); dir != "." && t.Folder.Store == nil; dir = path.Dir(dir) {
		_ = os.Remove(t.Folder.Path(dir)) // this fails if the folder holds anything
	}
	return err
}

// write saves the summary last, so that a reader who finds it finds the rest too.
func (all files) write(to result.Folder) error {
	names := slices.Sorted(maps.Keys(all))
	if i := slices.IndexFunc(names, func(name string) bool { return path.Base(name) == result.SummaryFile }); i >= 0 {
		summary := names[i]
		names = append(slices.Delete(names, i, i+1), summary)
	}
	for _, name := range names {
		to.In(path.Dir(name)).Tidy()
		if err := to.WriteBytes(name, all[name]); err != nil {
			return err
		}
	}
	return nil
}
