; release: 14
define void @copy(i48 addrspace(1)* %to, i48* %from) {
  %x = load i48, i48* %from, align 2
  store i48 %x, i48 addrspace(1)* %to, align 8
  ret void
}
