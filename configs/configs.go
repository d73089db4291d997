// Package configs holds the parts of specs that `use` can name.
package configs

import "embed"

// Files has each part as NAME.yaml.
//
//go:embed */*.yaml
var Files embed.FS
