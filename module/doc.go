// Package module is the intermediate representation that pexes and LLVM bitcode share. Packages pexe and bc decode and
// encode it, and package ll prints it. A module holds what its file states and upgrades nothing; its [Dialect] names the
// release of LLVM.
//
// # Model
//
// A [Module] has globals ([Function], [Variable], [Alias]), interned types ([Type]) and constants, [Attributes] and
// [Metadata]. A function is a list of [Block], each a list of [Inst]; any operand is a [Value]. Files: model_*.go.
//
// Value, Inst, Block and Metadata are small handles. Pass them by value and compare them with ==; the zero handle means
// none, and String prints their assembly. A handle belongs to one module, and an instruction, argument or block to one
// function; using it in another is a programming error, and panics.
//
// # Builder
//
// A [Builder] inserts instructions and infers their result types. Files: builder*.go.
//
// # Editing
//
// Methods such as [Inst.Remove], [Inst.SplitBlock], [Block.RetargetEdge], [Value.ReplaceAllUses] and [Module.Replace]
// keep phis and use lists consistent. [Module.Clone] and [Function.Clone] copy. Files: edit*.go and mapper*.go.
//
// # Analyses
//
// [Value.Uses], [Block.Predecessors], [Function.Dominators] with its loops, and [Module.Layout] are computed on first
// use, never by a decoder. Files: analysis_*.go.
//
// # Verifier
//
// Neither the builder nor an edit checks types. [Module.Verify] checks structure, types, dominance, the features of the
// module's release and PNaCl's rules, and returns a [*VerifyError]. Files: verify*.go.
//
// # Concurrency
//
// Any number of goroutines may read a module whose bodies are loaded. Changing it, which includes creating a type or a
// constant, needs exclusive access.
package module
