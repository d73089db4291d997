//go:build !unix

package host

import "os/exec"

// tether has nothing to do on Windows, where a plugin waits on its parent process.
func tether(*exec.Cmd) (cut func(), err error) { return func() {}, nil }
