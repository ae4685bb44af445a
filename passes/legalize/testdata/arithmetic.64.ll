define i77 @add(i77 noundef %x, i77 noundef %y) {
  %sum = add nsw i77 %x, %y
  ret i77 %sum
}

define i1 @compare(i77 noundef %x) {
  %less = icmp slt i77 %x, -5
  ret i1 %less
}

define i64 @high_product(i64 %x, i64 noundef %y) {
  %a = zext i64 %x to i128
  %b = zext i64 %y to i128
  %product = mul i128 %a, %b
  %shifted = lshr i128 %product, 64
  %high = trunc i128 %shifted to i64
  ret i64 %high
}

define i128 @shift(i128 noundef %x, i128 noundef %n) {
  %r = ashr i128 %x, %n
  ret i128 %r
}

define i32 @last_digit(i128 noundef %x) {
  %digit = urem i128 %x, 10
  %r = trunc i128 %digit to i32
  ret i32 %r
}

define void @unused_division(i128 noundef %x) {
  %trap = udiv i128 %x, 0
  ret void
}

define i128 @divide(i128 noundef %x, i128 noundef %y) {
entry:
  %quotient = udiv i128 %x, %y
  %static = alloca i32
  ret i128 %quotient
}

define i128 @undefined(i1 %c, i128 %x) {
  %r = select i1 %c, i128 undef, i128 %x
  %frozen = freeze i128 %r
  ret i128 %frozen
}
