package main

// Many CPUs have VNNI without AVX-512. They need another encoding of VPDPBUSD, which is called VEX, and which Go's
// assembler does not know. This file writes that encoding into the assembly that avo has generated.

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
)

var (
	narrowDotProduct = regexp.MustCompile(`VPDPBUSD +Y(\d+), Y(\d+), Y(\d+)`)
	// These registers exist only with AVX-512. avo uses them without a warning if the first 16 are not enough.
	highRegister = regexp.MustCompile(`\bY(1[6-9]|[23]\d)\b`)
)

// encodeAVXVNNI replaces each VPDPBUSD on 32-byte registers in a file by its machine code.
func encodeAVXVNNI(path string) error {
	assembly, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if highRegister.Match(assembly) {
		return errors.New("a kernel for AVX2 needs more than 16 vector registers")
	}
	encoded := narrowDotProduct.ReplaceAllStringFunc(string(assembly), func(instruction string) string {
		var registers [3]int
		for i, digits := range narrowDotProduct.FindStringSubmatch(instruction)[1:] {
			registers[i], _ = strconv.Atoi(digits) // The pattern matches only digits.
		}
		return vexDotProduct(registers[0], registers[1], registers[2]) + " // " + instruction
	})
	return os.WriteFile(path, []byte(encoded), 0o666)
}

// vexDotProduct encodes VPDPBUSD for three registers. Intel's manual gives it as VEX.256.66.0F38.W0 50 /r.
func vexDotProduct(signed, unsigned, sum int) string {
	const (
		prefix, opcode = 0xc4, 0x50
		opcodeMap      = 0x02 // 0F38
		lengthAndType  = 0x05 // 256 bits, and the prefix 66
		twoRegisters   = 0xc0
	)
	// The prefix has the top bit of two registers, and the whole of the third. All those bits are inverted.
	topBits := 0xe0 ^ (sum>>3)<<7 ^ (signed>>3)<<5
	third := (15 - unsigned) << 3
	modRM := twoRegisters | (sum&7)<<3 | signed&7

	firstFour := prefix | (topBits|opcodeMap)<<8 | (third|lengthAndType)<<16 | opcode<<24
	return fmt.Sprintf("LONG $0x%08x; BYTE $0x%02x", firstFour, modRM)
}
