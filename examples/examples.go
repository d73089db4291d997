// Package examples holds the plugins that `langkern plugins new` writes: one of each kind, in Go and in Python.
package examples

import "embed"

// Plugins has plugins/KIND/main.go and plugins/KIND/my_KIND.py. The component in each is named my-KIND.
//
//go:embed plugins/*/*.go plugins/*/*.py
var Plugins embed.FS
