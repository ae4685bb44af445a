; ModuleID = 'attributes.ll'
source_filename = "attributes.ll"

%S = type { i64, i64 }

; Function Attrs: alwaysinline cold convergent coro_only_destroy_when_complete coro_elide_safe disable_sanitizer_instrumentation fn_ret_thunk_extern hot inlinehint minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat nomerge noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind nonlazybind null_pointer_is_valid optforfuzzing optsize presplitcoroutine returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memtag sanitize_memory sanitize_numerical_stability sanitize_realtime sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp strictfp willreturn
declare void @plain() #0

; Function Attrs: jumptable noinline optnone sanitize_realtime_blocking sspreq alignstack(16) uwtable
declare void @others() unnamed_addr #1

; Function Attrs: optdebug sspstrong uwtable(sync) vscale_range(2,0)
declare void @more() #2

; Function Attrs: allockind("alloc,uninitialized,aligned") allocsize(1)
declare noalias nonnull align 16 dereferenceable(8) ptr @allocate(i64 allocalign, i64) #3

; Function Attrs: allockind("realloc,zeroed") allocsize(1,2) vscale_range(1,16)
declare dereferenceable_or_null(4) ptr @resize(ptr allocptr, i32, i32) #4

; Function Attrs: allockind("free") memory(none)
declare void @release(ptr allocptr nofree) #5

; Function Attrs: memory(read)
declare void @reads() #6

; Function Attrs: memory(argmem: readwrite)
declare void @arguments() #7

; Function Attrs: memory(write, argmem: none, inaccessiblemem: read, errnomem: readwrite)
declare void @mixed() #8

; Function Attrs: memory(target_mem0: read, target_mem1: write)
declare void @targets() #9

declare signext i8 @integers(i8 returned zeroext, i16 noext, i32 inreg noundef range(i32 -5, 10), i128 range(i128 1, 18446744073709551617), i1 range(i1 -1, 0))

declare nofpclass(all) float @floats(float nofpclass(nan inf zero sub), float nofpclass(snan ninf nzero nsub nnorm), float nofpclass(qnan pinf pzero psub pnorm), float nofpclass(norm))

declare void @passing(ptr dead_on_unwind writable sret(%S), ptr byval({ i8 }) alignstack(8), ptr byref([2 x i8]), ptr nest, ptr swiftself, ptr swiftasync, ptr swifterror, ptr inalloca(%S))

declare void @prepared(ptr preallocated(i32))

declare void @access(ptr readnone, ptr readonly "key"="value", ptr dead_on_return writeonly initializes((-4, 0), (8, 16)))

declare ptr @capturing(ptr captures(none), ptr captures(address, read_provenance), ptr captures(ret: address, provenance), ptr captures(address_is_null, ret: provenance), ptr captures(provenance, ret: none))

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #10

define void @calls(ptr %p) {
  call void @reads() #11
  call void asm "", "=*m"(ptr elementtype(i32) %p) #6
  ret void
}

declare fastcc void @cc8()

declare coldcc void @cc9()

declare ghccc void @cc10()

declare cc11 void @cc11()

declare cc12 void @cc12()

declare anyregcc void @cc13()

declare preserve_mostcc void @cc14()

declare preserve_allcc void @cc15()

declare swiftcc void @cc16()

declare cxx_fast_tlscc void @cc17()

declare tailcc void @cc18()

declare cfguard_checkcc void @cc19()

declare swifttailcc void @cc20()

declare preserve_nonecc void @cc21()

declare x86_stdcallcc void @cc64()

declare x86_fastcallcc void @cc65()

declare arm_apcscc void @cc66()

declare arm_aapcscc void @cc67()

declare arm_aapcs_vfpcc void @cc68()

declare msp430_intrcc void @cc69()

declare x86_thiscallcc void @cc70()

declare ptx_kernel void @cc71()

declare ptx_device void @cc72()

declare cc73 void @cc73()

declare cc74 void @cc74()

declare spir_func void @cc75()

declare spir_kernel void @cc76()

declare intel_ocl_bicc void @cc77()

declare x86_64_sysvcc void @cc78()

declare win64cc void @cc79()

declare x86_vectorcallcc void @cc80()

declare hhvmcc void @cc81()

declare hhvm_ccc void @cc82()

declare avr_intrcc  void @cc84()

declare avr_signalcc  void @cc85()

declare cc86 void @cc86()

declare amdgpu_vs void @cc87()

declare amdgpu_gs void @cc88()

declare amdgpu_ps void @cc89()

declare amdgpu_cs void @cc90()

declare amdgpu_kernel void @cc91()

declare x86_regcallcc void @cc92()

declare amdgpu_hs void @cc93()

declare cc94 void @cc94()

declare amdgpu_ls void @cc95()

declare amdgpu_es void @cc96()

declare aarch64_vector_pcs void @cc97()

declare aarch64_sve_vector_pcs void @cc98()

declare cc99 void @cc99()

declare amdgpu_gfx void @cc100()

declare cc101 void @cc101()

declare aarch64_sme_preservemost_from_x0 void @cc102()

declare aarch64_sme_preservemost_from_x2 void @cc103()

declare amdgpu_cs_chain void @cc104()

declare amdgpu_cs_chain_preserve void @cc105()

declare m68k_rtdcc void @cc106()

declare graalcc void @cc107()

declare cc108 void @cc108()

declare cc109 void @cc109()

declare riscv_vector_cc void @cc110()

declare aarch64_sme_preservemost_from_x1 void @cc111()

declare riscv_vls_cc(32) void @cc112()

declare riscv_vls_cc(64) void @cc113()

declare riscv_vls_cc(128) void @cc114()

declare riscv_vls_cc(256) void @cc115()

declare riscv_vls_cc(512) void @cc116()

declare riscv_vls_cc(1024) void @cc117()

declare riscv_vls_cc(2048) void @cc118()

declare riscv_vls_cc(4096) void @cc119()

declare riscv_vls_cc(8192) void @cc120()

declare riscv_vls_cc(16384) void @cc121()

declare riscv_vls_cc(32768) void @cc122()

declare riscv_vls_cc(65536) void @cc123()

declare amdgpu_gfx_whole_wave void @cc124(i1)

declare cheriot_compartmentcallcc void @cc125()

declare cheriot_compartmentcalleecc void @cc126()

declare cheriot_librarycallcc void @cc127()

declare cc128 void @cc128()

declare x86_intrcc void @cc83(ptr byval(i8))

attributes #0 = { alwaysinline cold convergent coro_only_destroy_when_complete coro_elide_safe disable_sanitizer_instrumentation fn_ret_thunk_extern hot inlinehint minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat nomerge noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind nonlazybind null_pointer_is_valid optforfuzzing optsize presplitcoroutine returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memtag sanitize_memory sanitize_numerical_stability sanitize_realtime sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp strictfp willreturn }
attributes #1 = { jumptable noinline optnone sanitize_realtime_blocking sspreq alignstack=16 uwtable }
attributes #2 = { optdebug sspstrong uwtable(sync) vscale_range(2,0) "a b"="\22value\22\0A" "key" }
attributes #3 = { allockind("alloc,uninitialized,aligned") allocsize(1) }
attributes #4 = { allockind("realloc,zeroed") allocsize(1,2) vscale_range(1,16) }
attributes #5 = { allockind("free") memory(none) }
attributes #6 = { memory(read) }
attributes #7 = { memory(argmem: readwrite) }
attributes #8 = { memory(write, argmem: none, inaccessiblemem: read, errnomem: readwrite) }
attributes #9 = { memory(target_mem0: read, target_mem1: write) }
attributes #10 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #11 = { builtin }
