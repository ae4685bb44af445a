package store

// An Unknown describes a part of a file that no release in package spec has.
type Unknown struct {
	Text string // such as "record code 77 in block MODULE with operands [1 2]"
	// IsDefault is set for optional operands that are all zero, which mean the same as their absence.
	IsDefault bool
}

// An EditBlocker is an [Unknown] that the encoder can neither renumber nor omit.
type EditBlocker struct {
	Text   string
	Offset uint64 // in bits
}
