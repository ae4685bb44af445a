; ModuleID = 'long-vector.ll'
source_filename = "long-vector.ll"

define <2147483648 x i1> @widest(<4294967295 x i1> %mask) {
  %lane = extractelement <4294967295 x i1> %mask, i32 -2
  %result = insertelement <2147483648 x i1> zeroinitializer, i1 %lane, i32 5
  ret <2147483648 x i1> %result
}
