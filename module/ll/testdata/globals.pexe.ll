
@zeros = internal global [4096 x i8] zeroinitializer, align 16
@bytes = internal constant [5 x i8] c"\00\7F\80\FFa", align 1
@code = internal global i32 @_start, align 4
@ahead = internal global i32 add (i32 @last, i32 2), align 4
@behind = internal global i32 add (i32 @zeros, i32 -8), align 4
@mixed = internal constant <{ [2 x i8], i32, [6 x i8] }> <{ [2 x i8] c"hi", i32 @bytes, [6 x i8] zeroinitializer }>
@last = internal global [3 x i8] c"end"

define void @_start(i32 %0) {
  store i32 %0, i32 @zeros, align 1
  ret void
}
