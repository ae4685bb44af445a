// Package fuzz has generators and fuzz targets for testing programs that read or write bitcode, this library among them.
//
//   - [Module], [BlockTree], [Abbrev] and [Record] are generators for pgregory.net/rapid.
//   - [Mutant] mutates the records of a stream, and keeps it well formed.
//   - [RoundTrip] checks that a module survives encoding and decoding.
//   - [FuzzBits], [FuzzRecords], [FuzzUnmarshal], [FuzzContainer],
//     [FuzzAssemble], [FuzzParse], [FuzzPexe], [FuzzBitcode] and [FuzzPasses] are fuzz
//     targets with go-fuzz's signature. Each panics if a check fails, and returns 1 if its input was accepted, else 0.
//     The package's tests have a native target of the same name for each.
//   - [ReferenceReader] and [ReferenceWriter] are a slow, plain bit codec on github.com/icza/bitio.
//
// Package fuzz/generate makes the modules, the mutants and the seed corpus, and does not depend on rapid.
package fuzz
