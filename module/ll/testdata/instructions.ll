; ModuleID = 'instructions.ll'
source_filename = "instructions.ll"
target datalayout = "e-p1:32:32-A5"

%pair = type { i32, [2 x float] }

declare i32 @personality(...)

declare void @callee()

declare i32 @variadic(i32, ...)

declare void @far() addrspace(1)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #0

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare i32 @llvm.read_register.i32(metadata) #1

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata) #2

define void @arithmetic(i32 %a, i32 %b, float %x, float %y, <2 x i8> %v) {
  %1 = add nuw nsw i32 %a, %b
  %2 = sub nuw i32 %a, -1
  %3 = mul nsw i32 %a, 2147483647
  %4 = udiv exact i32 %a, %b
  %5 = sdiv exact i32 %a, %b
  %6 = urem i32 %a, %b
  %7 = srem i32 %a, %b
  %8 = shl nuw <2 x i8> %v, splat (i8 1)
  %9 = lshr exact i32 %a, %b
  %10 = ashr exact i32 %a, undef
  %11 = and i32 %a, poison
  %12 = or disjoint i32 %a, %b
  %13 = xor i32 %a, %b
  %14 = fadd fast float %x, %y
  %15 = fsub nnan ninf float %x, 1.000000e+00
  %16 = fmul reassoc nsz arcp float %x, %y
  %17 = fdiv contract afn float %x, %y, !fpmath !0
  %18 = frem float %x, %y
  %19 = fneg nsz float %x
  %20 = freeze i32 %a
  %21 = select nnan i1 true, float %x, float %y
  ret void
}

define void @compare(i32 %a, ptr %p, <2 x double> %x) {
  %eq = icmp eq ptr %p, null
  %ne = icmp ne i32 %a, 0
  %ugt = icmp samesign ugt i32 %a, 0
  %uge = icmp uge i32 %a, 0
  %ult = icmp ult i32 %a, 0
  %ule = icmp ule i32 %a, 0
  %sgt = icmp sgt i32 %a, 0
  %sge = icmp sge i32 %a, 0
  %slt = icmp slt i32 %a, 0
  %sle = icmp sle i32 %a, 0
  %1 = fcmp false <2 x double> %x, zeroinitializer
  %2 = fcmp ninf oeq <2 x double> %x, %x
  %3 = fcmp ogt <2 x double> %x, %x
  %4 = fcmp oge <2 x double> %x, %x
  %5 = fcmp olt <2 x double> %x, %x
  %6 = fcmp ole <2 x double> %x, %x
  %7 = fcmp one <2 x double> %x, %x
  %8 = fcmp ord <2 x double> %x, %x
  %9 = fcmp uno <2 x double> %x, %x
  %10 = fcmp ueq <2 x double> %x, %x
  %11 = fcmp ugt <2 x double> %x, %x
  %12 = fcmp uge <2 x double> %x, %x
  %13 = fcmp ult <2 x double> %x, %x
  %14 = fcmp ule <2 x double> %x, %x
  %15 = fcmp une <2 x double> %x, %x
  %16 = fcmp true <2 x double> %x, %x
  ret void
}

define void @casts(i32 %a, double %x, ptr %p) {
  %1 = trunc nsw i32 %a to i1
  %2 = zext nneg i32 %a to i129
  %3 = sext i32 %a to i64
  %4 = fptoui double %x to i32
  %5 = fptosi double %x to i32
  %6 = uitofp nneg i32 %a to half
  %7 = sitofp i32 %a to bfloat
  %8 = fptrunc contract double %x to float
  %9 = fpext fast double %x to fp128
  %10 = ptrtoint ptr %p to i32
  %11 = ptrtoaddr ptr %p to i64
  %12 = inttoptr i32 %a to ptr addrspace(1)
  %13 = bitcast double %x to <4 x i16>
  %14 = addrspacecast ptr %p to ptr addrspace(1)
  ret void
}

define %pair @aggregates(%pair %s, <4 x i32> %v, <vscale x 2 x i64> %n, target("spirv.Image", float, 1, 0) %image) {
  %1 = extractelement <4 x i32> %v, i8 1
  %2 = insertelement <4 x i32> %v, i32 %1, i64 0
  %3 = shufflevector <4 x i32> %v, <4 x i32> %2, <3 x i32> <i32 7, i32 poison, i32 0>
  %4 = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 1, i32 1>
  %5 = shufflevector <4 x i32> %v, <4 x i32> undef, <2 x i32> poison
  %6 = shufflevector <vscale x 2 x i64> %n, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %7 = add <vscale x 2 x i64> %6, splat (i64 3)
  %8 = extractvalue %pair %s, 1, 0
  %9 = insertvalue %pair %s, float %8, 1, 1
  ret %pair %9
}

define void @memory(ptr %p, i64 %n, <2 x ptr> %lanes) {
  %one = alloca i32, align 4, addrspace(5)
  %wide = alloca i32, i64 1, align 4294967296, addrspace(5)
  %many = alloca inalloca %pair, i64 %n, align 8, addrspace(5)
  %error = alloca swifterror ptr, align 8, addrspace(5)
  %1 = load i32, ptr %p, align 1, !range !1, !noundef !2, !my.own\20kind !0
  %2 = load atomic volatile i32, ptr %p syncscope("singlethread") unordered, align 4
  store volatile i32 %1, ptr addrspace(5) %one, align 2, !nontemporal !3
  store atomic i32 %2, ptr %p release, align 4
  fence acquire
  fence syncscope("work\22group") seq_cst
  %3 = cmpxchg ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %4 = cmpxchg weak volatile ptr %p, ptr null, ptr %p syncscope("agent") seq_cst acquire, align 16
  %5 = getelementptr %pair, ptr %p, i64 %n, i32 1, i8 1
  %6 = getelementptr inbounds i8, ptr %p
  %7 = getelementptr nusw nuw %pair, <2 x ptr> %lanes, i64 1, <2 x i32> splat (i32 1)
  %8 = va_arg ptr %p, double
  ret void
}

define void @updates(ptr %p) {
  %1 = atomicrmw volatile xchg ptr %p, ptr null monotonic, align 8
  %2 = atomicrmw add ptr %p, i32 1 acquire, align 4
  %3 = atomicrmw sub ptr %p, i32 1 release, align 4
  %4 = atomicrmw and ptr %p, i32 1 acq_rel, align 4
  %5 = atomicrmw nand ptr %p, i32 1 seq_cst, align 4
  %6 = atomicrmw or ptr %p, i32 1 monotonic, align 4
  %7 = atomicrmw xor ptr %p, i32 1 monotonic, align 4
  %8 = atomicrmw max ptr %p, i32 1 monotonic, align 4
  %9 = atomicrmw min ptr %p, i32 1 monotonic, align 4
  %10 = atomicrmw umax ptr %p, i32 1 monotonic, align 4
  %11 = atomicrmw umin ptr %p, i32 1 monotonic, align 4
  %12 = atomicrmw fadd ptr %p, <2 x half> zeroinitializer monotonic, align 4
  %13 = atomicrmw fsub ptr %p, float 1.000000e+00 monotonic, align 4
  %14 = atomicrmw fmax ptr %p, float 1.000000e+00 monotonic, align 4
  %15 = atomicrmw fmin ptr %p, float 1.000000e+00 monotonic, align 4
  %16 = atomicrmw uinc_wrap ptr %p, i32 1 monotonic, align 4
  %17 = atomicrmw udec_wrap ptr %p, i32 1 monotonic, align 4
  %18 = atomicrmw usub_cond ptr %p, i32 1 monotonic, align 4
  %19 = atomicrmw usub_sat ptr %p, i32 1 monotonic, align 4
  %20 = atomicrmw fmaximum ptr %p, float 1.000000e+00 monotonic, align 4
  %21 = atomicrmw fminimum ptr %p, float 1.000000e+00 monotonic, align 4
  ret void
}

define float @branches(i1 %0, i128 %n, ptr %target) {
  br i1 %0, label %2, label %"a b", !prof !4

2:                                                ; preds = %5, %3, %1
  switch i128 %n, label %3 [
    i128 -1, label %"a b"
    i128 18446744073709551616, label %"a b"
  ]

3:                                                ; preds = %2
  indirectbr ptr %target, [label %2, label %4]

4:                                                ; preds = %3
  switch i1 %0, label %5 [
  ]

5:                                                ; preds = %4
  %out = callbr i32 asm sideeffect "jmp ${1:l}", "=r,!i"()
          to label %6 [label %2]

6:                                                ; preds = %5
  callbr void asm "", ""()
          to label %7 []

7:                                                ; preds = %6
  indirectbr ptr blockaddress(@branches, %4), []

"a b":                                            ; preds = %"a b", %2, %2, %1
  %"1st" = phi nsz float [ 0.000000e+00, %1 ], [ 1.000000e+00, %2 ], [ 1.000000e+00, %2 ], [ %"1st", %"a b" ]
  br label %"a b"

a_block_that_nothing_reaches_and_whose_name_is_longer_than_the_column: ; No predecessors!
  unreachable
}

; Function Attrs: strictfp
define i32 @calls(i32 %a, ...) #3 {
  tail call void @callee() #4
  notail call fastcc void @callee() [ "deopt"(i32 %a, ptr null), "empty"() ]
  call addrspace(1) void @far()
  %1 = call nnan afn noundef float @variadic(i32 signext %a, ptr byval(%pair) align 8 null) #5
  %2 = call cc300 i32 (i32, ...) @variadic(i32 1, double 2.000000e+00)
  call void asm sideeffect alignstack inteldialect unwind "nop\0A\09\22", "~{memory}"()
  call void @llvm.experimental.noalias.scope.decl(metadata !5)
  %3 = call i32 @llvm.read_register.i32(metadata !8)
  %4 = call double @llvm.experimental.constrained.fadd.f64(double 1.000000e+00, double 2.000000e+00, metadata !"round.dynamic", metadata !"fpexcept.strict") #3
  %5 = musttail call i32 (i32, ...) @variadic(i32 %a, ...)
  ret i32 %5
}

define void @landing() personality ptr @personality {
  %1 = invoke coldcc noundef i32 (i32, ...) @variadic(i32 inreg 1) #5 [ "deopt"() ]
          to label %2 unwind label %3

2:                                                ; preds = %2, %0
  invoke void @callee()
          to label %2 unwind label %5

3:                                                ; preds = %0
  %4 = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @callee]
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %4

5:                                                ; preds = %2
  %6 = landingpad { ptr, i32 }
          catch ptr @callee
  ret void
}

define void @funclets() personality ptr @personality {
entry:
  invoke void @callee()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %first, label %second] unwind label %cleanup

first:                                            ; preds = %dispatch
  %pad = catchpad within %switch [ptr null, i32 64]
  call void @callee() [ "funclet"(token %pad) ]
  catchret from %pad to label %done

second:                                           ; preds = %dispatch
  %0 = catchpad within %switch []
  unreachable

cleanup:                                          ; preds = %dispatch
  %1 = cleanuppad within none [i8 1]
  cleanupret from %1 unwind label %last

last:                                             ; preds = %cleanup
  %2 = cleanuppad within none []
  invoke void @callee() [ "funclet"(token %2) ]
          to label %leave unwind label %nested

leave:                                            ; preds = %last
  cleanupret from %2 unwind to caller

nested:                                           ; preds = %last
  %3 = catchswitch within %2 [label %inner] unwind to caller

inner:                                            ; preds = %nested
  %4 = catchpad within %3 []
  unreachable

done:                                             ; preds = %first, %entry
  ret void
}

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #2 = { nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite) }
attributes #3 = { strictfp }
attributes #4 = { nounwind }
attributes #5 = { cold }

!0 = !{float 2.500000e+00}
!1 = !{i32 0, i32 10}
!2 = !{}
!3 = !{i32 1}
!4 = !{!"branch_weights", i32 1, i32 2000}
!5 = !{!6}
!6 = distinct !{!6, !7, !"scope"}
!7 = distinct !{!7}
!8 = !{!"esp"}
