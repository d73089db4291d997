//go:build !unix

package host

import "os/exec"

// exitWithParent has nothing to do on Windows, where a plugin waits for its parent process by itself.
func exitWithParent(*exec.Cmd) (killGroup func(), err error) { return func() {}, nil }
