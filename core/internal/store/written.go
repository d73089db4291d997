package store

// This file keeps track of which files langkern wrote at the top of a result folder, so that it replaces and deletes
// no others.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/langkern/langkern/internal/checksum"
)

// writtenList is written.json: the files of the summary and the report, with their checksums.
type writtenList struct {
	Format int `json:"format"`
	// Files has up to two checksums for each file: that of its new content, and that of the content which it
	// replaces. The list is saved before the files are, so a killed command may leave either content.
	Files map[string][]string `json:"files"`
	// inferred says that the folder is from a version of langkern that kept no such list.
	inferred bool
}

// install writes files to a folder, which is the target's own or a staging folder. It refuses to replace the user's
// files. Afterwards it removes the target's earlier files for which shouldRemove is true, unless they were edited.
func (t Target) install(to Folder, next Files, shouldRemove func(name string) bool) error {
	list, err := t.readWrittenList()
	if err != nil {
		return err
	}
	toBackUp, err := t.checkReplaceable(list, next)
	if err != nil {
		return err
	}
	for _, name := range toBackUp {
		if _, err := t.Folder.BackUp(name); err != nil {
			return err
		}
	}

	unedited, err := t.uneditedFiles(list)
	if err != nil {
		return err
	}
	nextList, err := t.nextWrittenList(list, next, unedited)
	if err != nil {
		return err
	}
	if err := to.WriteJSON(writtenFile, nextList); err != nil {
		return err
	}
	if err := next.writeTo(to); err != nil {
		return err
	}

	for name := range unedited {
		if _, replaced := next[name]; replaced || !shouldRemove(name) || t.isInput(name) {
			continue
		}
		if err := t.Folder.Remove(name); err != nil {
			return err
		}
		t.Folder.removeEmptyParents(name)
	}
	return nil
}

// readWrittenList returns the folder's list. With Force, a damaged one counts as empty.
func (t Target) readWrittenList() (writtenList, error) {
	content, err := t.Folder.ReadFile(writtenFile)
	if errors.Is(err, fs.ErrNotExist) {
		return t.inferWrittenList()
	}
	if err != nil {
		return writtenList{}, err
	}

	var list writtenList
	err = json.Unmarshal(content, &list)
	path := t.Folder.Path(writtenFile)
	switch {
	case list.Format > ResultFormat:
		return writtenList{}, &NewerError{Path: path, Format: list.Format, Ours: ResultFormat}
	case err == nil && list.Format > 0 && list.Files != nil:
		return list, nil
	case t.Force:
		return writtenList{}, nil
	}
	return writtenList{}, needsForce("%s is damaged, or was not written by langkern", path)
}

// inferWrittenList makes a list for a folder that has none. If the folder has a summary, its report is rendered
// again, and the files that come out the same count as langkern's.
func (t Target) inferWrittenList() (writtenList, error) {
	old, err := t.oldSummary()
	if err != nil || old == nil {
		return writtenList{}, err
	}
	rendered, err := t.renderWithSummary(old)
	if err != nil {
		return writtenList{}, err
	}
	list := writtenList{Files: map[string][]string{}, inferred: true}
	for name, content := range rendered {
		list.Files[name] = []string{checksum.Of(content)}
	}
	return list, nil
}

// nextWrittenList returns the list to save before the next files are written. unedited has the present checksums of
// langkern's own files.
func (t Target) nextWrittenList(old writtenList, next Files, unedited map[string]string) (writtenList, error) {
	list := writtenList{Format: ResultFormat, Files: map[string][]string{}}
	for name, sums := range old.Files {
		found, err := t.Folder.Exists(name)
		if err != nil {
			return writtenList{}, err
		}
		if found {
			list.Files[name] = sums
		}
	}
	for name, content := range next {
		sums := []string{checksum.Of(content)}
		if replaced := unedited[name]; replaced != "" && replaced != sums[0] {
			sums = append(sums, replaced)
		}
		list.Files[name] = sums
	}
	return list, nil
}

// checkReplaceable returns an error if the next files would replace any that the user wrote or edited. An inferred
// list cannot tell those from the report of another version of langkern, so they are returned to be backed up instead.
func (t Target) checkReplaceable(list writtenList, next Files) (toBackUp []string, _ error) {
	names, err := t.usersFiles(list, next)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 || t.Force {
		return nil, nil
	}
	if list.inferred {
		return names, nil
	}
	return nil, needsForce("%s has files that you wrote or edited, and that the report would replace: %s",
		t.Folder.Dir, strings.Join(names, ", "))
}

// usersFiles returns the files that next would change, and that are not as langkern left them.
// It returns an error if next would replace one of the command's inputs.
func (t Target) usersFiles(list writtenList, next Files) ([]string, error) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(next)) {
		sum, err := t.presentChecksum(name)
		if err != nil {
			return nil, err
		}
		if sum == "" {
			continue
		}
		if t.isInput(name) {
			return nil, &FolderError{Err: fmt.Errorf(
				"%s is read by this command, and the report would replace it; choose another folder with --out",
				t.Folder.Path(name))}
		}
		if !slices.Contains(list.Files[name], sum) && sum != checksum.Of(next[name]) {
			names = append(names, name)
		}
	}
	return names, nil
}

// uneditedFiles returns the checksums of the listed files that are still as langkern wrote them, by name.
func (t Target) uneditedFiles(list writtenList) (map[string]string, error) {
	unedited := map[string]string{}
	for name, sums := range list.Files {
		if !fs.ValidPath(name) {
			continue // The list may come from anywhere, and must not reach outside its folder.
		}
		sum, err := t.presentChecksum(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(sums, sum) {
			unedited[name] = sum
		}
	}
	return unedited, nil
}

// presentChecksum returns the checksum of a file as it is now, or "" if it is missing.
func (t Target) presentChecksum(name string) (string, error) {
	content, err := t.Folder.ReadFile(name)
	if err != nil {
		return "", ignoreMissing(err)
	}
	return checksum.Of(content), nil
}
