package classify

// This file lets a model be copied to another machine, together with a file or folder that its embedder reads.

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// relocatePaths returns a component's options with their missing paths replaced. If an option is
// "/home/ann/encoder", which does not exist here, and dir has an "encoder", then that is used instead.
func relocatePaths(options json.RawMessage, dir string) json.RawMessage {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(options, &values); err != nil {
		return options // The plugin will report this.
	}
	for key, value := range values {
		var path string
		if err := json.Unmarshal(value, &path); err != nil {
			continue
		}
		if moved, found := findMoved(path, dir); found {
			// Neither call can fail: one encodes a string, and the other what has just been decoded.
			values[key], _ = json.Marshal(moved)
			options, _ = json.Marshal(values)
		}
	}
	return options
}

// findMoved looks in dir for the last element of an absolute path that does not exist. The path may be from
// Unix or from Windows, whichever system this is.
func findMoved(path, dir string) (moved string, found bool) {
	isAbsolute := strings.HasPrefix(path, "/") || strings.Index(path, `:\`) == 1
	if !isAbsolute || strings.HasSuffix(path, "/") {
		return "", false
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	moved, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil {
		return "", false
	}
	_, err = os.Stat(moved)
	return moved, err == nil
}
