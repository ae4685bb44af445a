; ModuleID = 'constants.ll'
source_filename = "constants.ll"

@minus_three = global i8 -3
@yes = global i1 true
@min = global i64 -9223372036854775808
@wide = global i128 18446744073709551617
@wide_negative = global i256 -340282366920938463463374607431768211457
@floats = global [3 x float] [float 1.500000e+00, float -2.000000e+00, float 0x7FF8000020000000]
@long_double = global x86_fp80 0xK4000C90FDAA22168C000
@"\C3\B1" = global i8 0
@"\FF" = global i8 0
@ahead = global i64 add (i64 ptrtoint (ptr @last to i64), i64 7)
@last = global [2 x i8] c"hi"
