package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/langkern/langkern/internal/check"
	"github.com/langkern/langkern/internal/contract"
)

// writeProject writes a plugin's files into a new folder. DIR in a file stands for that folder.
func writeProject(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"wrap.sh": "#!/bin/sh\n# See notes.txt.\n. \"${0%/*}/settings\"\n" +
			`exec "$(dirname "$0")/program" --config=config.json 2>>"$(dirname "$0")/errors"`,
		"settings":    "TABLE=$HERE/table",
		"table":       "1 2 3",
		"program":     "\x00\x01",
		"config.json": "{}",
		"installed":   "#!DIR/venv/bin/python3\nimport plugin",
		"notes.txt":   "unrelated",
		"errors":      "",
	} {
		check.File(t, dir, name, strings.ReplaceAll(content, "DIR", dir))
	}
	return dir
}

func codeOfCommand(dir string, command ...string) string {
	p := &plugin{}
	for _, word := range command {
		p.command = append(p.command, strings.ReplaceAll(word, "DIR", dir))
	}
	return p.identifyCode(nil)
}

func TestCodeFollowsTheFilesThatACommandUsesAndNoOthers(t *testing.T) {
	for _, c := range []struct {
		command []string
		uses    string
	}{
		{[]string{"DIR/program"}, "program"},
		{[]string{"DIR/installed"}, "installed"},
		{[]string{"DIR/program", "DIR/table", "--config=DIR/config.json"}, "program table config.json"},
		{[]string{"/usr/bin/uv", "run", "--project", "DIR", "DIR/installed"}, "installed"},
		{[]string{"DIR/wrap.sh"}, "wrap.sh settings table program config.json"},
	} {
		want := codeOfCommand(writeProject(t), c.command...)
		for _, entry := range check.Must(os.ReadDir(writeProject(t)))(t) {
			dir := writeProject(t)
			path := filepath.Join(dir, entry.Name())
			check.OK(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
			if codeOfCommand(dir, c.command...) != want {
				t.Errorf("%s: a copy has other code", c.command)
			}

			content := check.Must(os.ReadFile(path))(t)
			check.File(t, dir, entry.Name(), string(content)+"\nx")
			changed := codeOfCommand(dir, c.command...) != want
			if used := strings.Contains(c.uses, entry.Name()); changed != used {
				t.Errorf("%s: editing %s changed the code: %t, want %t", c.command, entry.Name(), changed, used)
			}
		}
	}
}

func TestCodeCoversArgumentsAndWhatThePluginReports(t *testing.T) {
	if codeOfCommand("", "python3", "-m", "a") == codeOfCommand("", "python3", "-m", "b") {
		t.Error("two modules have the same code")
	}
	reporting := func(code string) string {
		p := &plugin{command: []string{"python3"}}
		return p.identifyCode([]contract.Description{{Code: code}})
	}
	if reporting("a") == reporting("b") {
		t.Error("what the plugin reports does not change its code")
	}
}
