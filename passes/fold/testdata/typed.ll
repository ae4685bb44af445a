; release: 14
@text = private constant [4 x i8] c"abc\00"

declare void @use(...)

define void @loads() {
  %first = getelementptr inbounds [4 x i8], [4 x i8]* @text, i64 0, i64 0
  %third = getelementptr inbounds i8, i8* %first, i64 2
  %wider = bitcast i8* %third to i16*
  %value = load i16, i16* %wider, align 1
  call void (...) @use(i8* %third, i16 %value)
  ret void
}
