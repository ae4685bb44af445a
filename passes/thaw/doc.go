// Package thaw converts a program between PNaCl's dialect and ordinary LLVM IR.
//
// [ToLLVM] turns a pexe into a module that LLVM 22 optimizes and compiles for a 32-bit target, and [ToPexe] takes a
// module that is in PNaCl's subset back. Unlike the other passes, each builds a new module and leaves its input as it
// is. They depend only on package module; packages pexe and bc read and write the files.
//
// A thawed module keeps its entry point, void _start(i32), and needs these from its host:
//
//	ptr  @__nacl_read_tp()
//	i32  @setjmp(ptr)
//	void @longjmp(ptr, i32)
//
// It also needs what any compiled code may call: memcpy, memmove, memset, fmod, fmodf and the compiler's helpers.
package thaw
