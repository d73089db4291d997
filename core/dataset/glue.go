package dataset

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/langkern/langkern/core/plugin"
	"github.com/langkern/langkern/internal/hub"
)

// glueTask is one of GLUE's tasks as nyu-mll/glue publishes it.
type glueTask struct {
	// folder is its name under $LANGKERN_DATA/glue, and remote its name on the hub.
	folder, remote string
	text           []string
	// names says what each value of the label column means.
	names map[string]string
	// splits has the SHA-256 of each split's file.
	splits map[string]string
}

var glue = map[string]glueTask{
	"glue/sst2": {
		folder: "SST-2", remote: "sst2", text: []string{"sentence"}, names: map[string]string{"0": "negative", "1": "positive"},
		splits: map[string]string{
			"train":      "66a253e67968acfabcbe49dbe9da964b42ac1c851c40ab760e8c8942efdb3229",
			"validation": "a1371f3b3a7b0bcefa8388799a9359dc3ce76c349cc0079507a7991364fd2a9b",
		},
	},
}

// locate returns the path of a split's file and, if it came from the hub, the checksum it must have.
func (r Reader) locate(ctx context.Context, task glueTask, split string) (path, checksum string, err error) {
	file := split + "-00000-of-00001.parquet"
	if root := r.Getenv("LANGKERN_DATA"); root != "" {
		path = filepath.Join(root, "glue", task.folder, file)
		if _, err := os.Stat(path); err != nil {
			return "", "", fmt.Errorf("%w; put the file there, or unset LANGKERN_DATA to download it", err)
		}
		return path, "", nil
	}
	repo := hub.New(r.Getenv).Dataset("nyu-mll/glue", "main", func(file string, done, total int64) {
		if r.Progress != nil {
			r.Progress(plugin.Progress{What: "nyu-mll/glue " + file, Done: done, Total: total})
		}
	})
	if path, err = repo.File(ctx, task.remote+"/"+file); err != nil {
		return "", "", fmt.Errorf("%w\nTo use a copy, set LANGKERN_DATA to a folder that has glue/%s/%s", err, task.folder, file)
	}
	return path, task.splits[split], nil
}
