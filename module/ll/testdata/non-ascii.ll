; ModuleID = 'non-ascii.ll'
source_filename = "non-ascii.ll"

module asm "# gr\C3\B6\C3\9Fe"

%"struct.gr\C3\B6\C3\9Fe" = type { i32 }

@value = global %"struct.gr\C3\B6\C3\9Fe" zeroinitializer, section "donn\C3\A9es"

define void @run(ptr %address) #0 gc "ramasse-miettes-\C3\A9" {
  call void asm sideeffect "# d\C3\A9j\C3\A0", ""()
  call void @run(ptr null) [ "\C3\A9tiquette"(i32 1) ]
  fence syncscope("port\C3\A9e") seq_cst
  store i32 0, ptr %address, align 4, !cl\C3\A9 !0
  ret void
}

attributes #0 = { "cl\C3\A9"="\C3\A9t\C3\A9" }

!0 = !{}
