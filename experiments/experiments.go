// Package experiments holds the whole specs that `langkern run` can name.
package experiments

import "embed"

// Files has each spec as NAME.yaml, and the data beside it.
//
//go:embed *.yaml *.csv */*.yaml */*/*.yaml
var Files embed.FS
