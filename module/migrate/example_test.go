package migrate_test

import (
	"fmt"
	"log"
	"os"

	"github.com/bitcode/bitcode/module"
	"github.com/bitcode/bitcode/module/ll"
	"github.com/bitcode/bitcode/module/migrate"
)

func Example() {
	m, err := ll.Parse([]byte(`
		define void @negate(ptr addrspace(1) %data) {
		  %address = getelementptr inbounds nuw i8, ptr addrspace(1) %data, i64 8
		  %x = load float, ptr addrspace(1) %address, align 4
		  %y = fneg float %x
		  store float %y, ptr addrspace(1) %data, align 4
		  ret void
		}`))
	if err != nil {
		log.Fatal(err)
	}
	if err := migrate.Run(m, module.LLVM(7)); err != nil {
		log.Fatal(err)
	}
	if err := ll.PrintFunction(os.Stdout, m.Function("negate")); err != nil {
		log.Fatal(err)
	}
	// Output:
	// define void @negate(float addrspace(1)* %data) {
	//   %address = getelementptr inbounds float, float addrspace(1)* %data, i64 2
	//   %x = load float, float addrspace(1)* %address, align 4
	//   %y = fsub float -0.000000e+00, %x
	//   store float %y, float addrspace(1)* %data, align 4
	//   ret void
	// }
}

func ExampleError() {
	m, err := ll.Parse([]byte(`define bfloat @identity(bfloat %x) { ret bfloat %x }`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(migrate.Run(m, module.LLVM(7)))
	// Output:
	// cannot convert to LLVM 7:
	//   LLVM 7 does not have the type bfloat, which LLVM 11 added; used by @identity
}
