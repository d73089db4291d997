package spec

// This file reads scalars by YAML 1.2's core schema. The YAML library follows 1.1, where 010 is eight.

import (
	"regexp"
	"strconv"
)

var (
	decimalInteger = regexp.MustCompile(`^[-+]?[0-9]+$`)
	otherInteger   = regexp.MustCompile(`^(0o[0-7]+|0x[0-9a-fA-F]+)$`)
	decimalNumber  = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
)

// plainValue returns what a scalar without quotes stands for. A number that JSON cannot hold, such as .inf, is text.
func plainValue(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	base := 10
	if otherInteger.MatchString(text) {
		base = 0 // The prefix gives the base.
	}
	if base == 0 || decimalInteger.MatchString(text) {
		if n, err := strconv.ParseInt(text, base, 0); err == nil {
			return int(n)
		}
		if n, err := strconv.ParseUint(text, base, 64); err == nil {
			return n
		}
	}
	if decimalNumber.MatchString(text) {
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return x
		}
	}
	return text
}
