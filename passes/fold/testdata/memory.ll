target datalayout = "E-p:32:32"

@table = constant { i8, [3 x i16], ptr, float, [8 x i8] } { i8 1, [3 x i16] [i16 258, i16 772, i16 1286], ptr @use, float 1.0, [8 x i8] zeroinitializer }
@writable = global i32 1
@replaceable = weak constant i32 1
@optional = extern_weak global i32
@local = thread_local global [2 x i32] zeroinitializer

declare void @use(...)

define void @loads() {
  %row = getelementptr inbounds { i8, [3 x i16] }, ptr @table, i32 0, i32 1
  %second = getelementptr inbounds i16, ptr %row, i32 1
  %element = load i16, ptr %second
  %two = load i32, ptr %second
  %byte = load i8, ptr %second
  %address = load ptr, ptr getelementptr (i8, ptr @table, i32 8)
  %bits = load i32, ptr getelementptr (i8, ptr @table, i32 12)
  %zero = load float, ptr getelementptr (i8, ptr @table, i32 18)
  %lanes = bitcast i32 %two to <2 x i16>
  call void (...) @use(i16 %element, i32 %two, i8 %byte, ptr %address, i32 %bits, float %zero, <2 x i16> %lanes)
  %padding = load i16, ptr @table
  %outside = load i32, ptr getelementptr (i8, ptr @table, i32 22)
  %volatile = load volatile i8, ptr @table
  %atomic = load atomic i8, ptr @table seq_cst, align 1
  %changes = load i32, ptr @writable
  %linked = load i32, ptr @replaceable
  ret void
}

define void @addresses() {
  %present = icmp ne ptr @writable, null
  %null = inttoptr i32 0 to ptr
  call void (...) @use(i1 %present, ptr %null)
  %may.be.null = icmp ne ptr @optional, null
  %per.thread = getelementptr i32, ptr @local, i32 1
  ret void
}
