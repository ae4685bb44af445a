; The integer value of a non-integral pointer is not stable, so only the cast in address space 4 folds.
target datalayout = "e-pu1:64:64-pe2:64:64:64:32-ni:3"

define void @convert(ptr %out) {
  %unstable = ptrtoint ptr addrspace(1) null to i64
  store i64 %unstable, ptr %out
  %external = inttoptr i64 0 to ptr addrspace(2)
  store ptr addrspace(2) %external, ptr %out
  %nonintegral = inttoptr i64 8 to ptr addrspace(3)
  store ptr addrspace(3) %nonintegral, ptr %out
  %integral = inttoptr i64 8 to ptr addrspace(4)
  store ptr addrspace(4) %integral, ptr %out
  ret void
}
