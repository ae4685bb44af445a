; ModuleID = 'bundle-metadata.ll'
source_filename = "bundle-metadata.ll"

declare void @callee()

define void @caller(i32 %value) {
  call void @callee() [ "note"(metadata i32 %value, metadata !"text") ]
  ret void
}

define i32 @later(i32 %value) {
  call void @callee() [ "a"(i32 %value), "note"(i32 1, metadata i32 %sum, metadata i32 7, metadata ptr @callee) ]
  %sum = add i32 %value, 1
  ret i32 %sum
}
