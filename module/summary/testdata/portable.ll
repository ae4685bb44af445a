; Every release from LLVM 5 on reads this file.
source_filename = "portable.c"
target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "assembled: ret"
module asm ".globl exported; exported: ret"

$grouped = comdat any

@read = internal global i32 0
@written = hidden global i32 0
@copied = global i32 0
@looped = global i32 0
@touched = global [2 x i32] zeroinitializer
@weak = weak global i32 0
@grouped = linkonce_odr local_unnamed_addr constant i32 1, comdat
@sectioned = internal global i32 0, section "s"
@kept = internal global i32 0
@vtable = constant { [3 x i8*] } { [3 x i8*] [i8* null, i8* bitcast (void ()* @hidden to i8*), i8* bitcast (void ()* @__cxa_pure_virtual to i8*)] }, !type !20, !type !21
@llvm.used = appending global [1 x i8*] [i8* bitcast (i32* @kept to i8*)], section "llvm.metadata"

@alias = alias void (), void ()* @hidden

declare void @external()
declare void @rare()
declare void @frequent()
declare void @moderate()
declare void @assembled()
declare void @__cxa_pure_virtual()
declare i32 @personality(...)
declare i1 @llvm.type.test(i8*, metadata)
declare { i8*, i1 } @llvm.type.checked.load(i8*, i32, metadata)
declare void @llvm.assume(i1)

define linkonce_odr void @hidden() unnamed_addr noinline norecurse {
  unreachable
}

define noalias i8* @variadic(...) alwaysinline nounwind readonly {
  ret i8* null
}

define i32 @accesses(i1 %c) {
entry:
  %a = load i32, i32* @read
  %b = load i32, i32* @copied
  %sum = add i32 %b, 1
  store i32 %sum, i32* @written
  store volatile i32 0, i32* getelementptr ([2 x i32], [2 x i32]* @touched, i32 0, i32 1)
  br label %loop
loop:
  %p = phi i32 [ %a, %entry ], [ %next, %loop ]
  %next = load i32, i32* @looped
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %p
}

define void @calls(void ()* %f) personality i32 (...)* @personality {
  tail call void @external()
  call void @alias()
  call void %f()
  invoke void @external() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { i8*, i32 } cleanup
  resume { i8*, i32 } %e
}

define i32 @usesSection() {
  %a = load i32, i32* @sectioned
  ret i32 %a
}

define void @usesAssembly() {
  call void asm "", ""()
  ret void
}

define void @callsAssembly() {
  call void @assembled()
  ret void
}

define i1 @virtual(i8* %vptr, i32 %n) {
  %assumed = call i1 @llvm.type.test(i8* %vptr, metadata !"A")
  call void @llvm.assume(i1 %assumed)
  %slots = bitcast i8* %vptr to void (i8*, i32)**
  %slot = getelementptr void (i8*, i32)*, void (i8*, i32)** %slots, i32 2
  %f = load void (i8*, i32)*, void (i8*, i32)** %slot
  call void %f(i8* null, i32 -1)
  call void %f(i8* null, i32 -1)
  call void %f(i8* null, i32 %n)
  %pair = call { i8*, i1 } @llvm.type.checked.load(i8* %vptr, i32 8, metadata !"B")
  %raw = extractvalue { i8*, i1 } %pair, 0
  %g = bitcast i8* %raw to void (i8*)*
  call void %g(i8* null)
  %tested = call i1 @llvm.type.test(i8* null, metadata !"C")
  ret i1 %tested
}

define void @profiled(i1 %c, void ()* %f) !prof !22 {
entry:
  call void @moderate()
  call void %f(), !prof !25
  br i1 %c, label %loop, label %cold, !prof !23
loop:
  call void @frequent()
  br i1 %c, label %loop, label %exit, !prof !24
cold:
  call void @rare()
  br label %exit
exit:
  ret void
}

!llvm.module.flags = !{!0, !14}
!0 = !{i32 1, !"ProfileSummary", !1}
!1 = !{!2, !3, !4, !5, !6, !7, !8, !9}
!2 = !{!"ProfileFormat", !"InstrProf"}
!3 = !{!"TotalCount", i64 10000}
!4 = !{!"MaxCount", i64 10}
!5 = !{!"MaxInternalCount", i64 1}
!6 = !{!"MaxFunctionCount", i64 1000}
!7 = !{!"NumCounts", i64 3}
!8 = !{!"NumFunctions", i64 3}
!9 = !{!"DetailedSummary", !10}
!10 = !{!11, !12, !13}
!11 = !{i32 10000, i64 100, i32 1}
!12 = !{i32 999000, i64 100, i32 1}
!13 = !{i32 999999, i64 1, i32 2}
!14 = !{i32 1, !"UnifiedLTO", i32 1}
!20 = !{i64 8, !"A"}
!21 = !{i64 16, !"B"}
!22 = !{!"function_entry_count", i64 20}
!23 = !{!"branch_weights", i32 1000, i32 1}
!24 = !{!"branch_weights", i32 50, i32 1}
!25 = !{!"VP", i32 0, i64 400, i64 12345, i64 300, i64 5224464028922159466, i64 100}
