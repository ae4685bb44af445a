declare void @use(...)

define void @chains(i1 %c) {
entry:
  br label %first
second:
  %product = mul i77 %sum, 1000000000000000000000
  %narrow = trunc i77 %product to i16
  br label %loop
first:
  %sum = add i77 20, 22
  br label %second
loop:
  %same = phi i16 [ %narrow, %second ], [ %same, %loop ]
  %late = phi i32 [ 3, %second ], [ %three, %loop ]
  %varies = phi i32 [ 0, %second ], [ %three, %loop ]
  %three = add i32 1, 2
  br i1 true, label %loop, label %done
done:
  call void (...) @use(i77 %product, i16 %same, i32 %late, i32 %varies)
  ret void
}

define void @identities(i32 %x, <2 x i8> %v, i1 %c) {
  %and = and i32 %x, 0
  %or = or i32 -1, %x
  %mul = mul nsw i32 %x, 0
  %sub = sub i32 %x, %x
  %rem = urem i32 %x, 1
  %shl = shl i32 0, %x
  %ashr = ashr i32 -1, %x
  %never = icmp ult i32 %x, 0
  %always = icmp sle i32 %x, 2147483647
  %self = icmp uge i32 %x, %x
  %lanes = and <2 x i8> %v, zeroinitializer
  %some = and <2 x i8> %v, <i8 0, i8 1>
  %either = select i1 %c, i32 7, i32 7
  %chosen = select i1 false, i32 %x, i32 8
  call void (...) @use(i32 %and, i32 %or, i32 %mul, i32 %sub, i32 %rem, i32 %shl, i32 %ashr)
  call void (...) @use(i1 %never, i1 %always, i1 %self, <2 x i8> %lanes, <2 x i8> %some, i32 %either, i32 %chosen)
  ret void
}

define void @traps(i32 %x) {
  %by.zero = udiv i32 1, 0
  %overflow = sdiv i32 -2147483648, -1
  %rem.overflow = srem i32 %x, -1
  %of.zero = udiv i32 0, %x
  %self = urem i32 %x, %x
  %by.undef = udiv i32 0, undef
  %by.poison = udiv i32 1, poison
  %one.lane = udiv <2 x i32> <i32 4, i32 4>, <i32 2, i32 0>
  ret void
}

define void @poison(i8 %x) {
  %nsw = add nsw i8 127, 1
  %exact = lshr exact i8 3, 1
  %far = shl i8 %x, 8
  %trunc = trunc nuw i16 256 to i8
  %nneg = zext nneg i8 -1 to i16
  %samesign = icmp samesign ult i8 1, -1
  %spreads = xor i8 %nsw, %x
  %unchosen = select i1 true, i8 1, i8 %nsw
  %lane = add nuw <2 x i8> <i8 1, i8 255>, <i8 1, i8 1>
  %outside = extractelement <2 x i8> %lane, i32 2
  %frozen = freeze <2 x i8> %lane
  call void (...) @use(i8 %nsw, i8 %exact, i8 %far, i8 %trunc, i16 %nneg, i1 %samesign, i8 %spreads, i8 %unchosen)
  call void (...) @use(<2 x i8> %lane, i8 %outside, <2 x i8> %frozen)
  ret void
}

define void @undef(i1 %c) {
  %even = shl i8 undef, 1
  %small = zext i8 undef to i16
  %frozen = freeze i8 undef
  %masked = and i8 undef, 0
  %number = select i1 %c, i8 undef, i8 5
  %weaker = select i1 %c, i8 undef, i8 poison
  %not.poison = select i1 %c, <2 x i8> undef, <2 x i8> <i8 1, i8 poison>
  call void (...) @use(i8 %masked, i8 %number, i8 %weaker)
  ret void
}

define void @sizes() {
  %huge = sub i1000000 0, 1
  %long = icmp eq <100000 x i8> zeroinitializer, zeroinitializer
  %scalable = icmp eq <vscale x 2 x i8> zeroinitializer, zeroinitializer
  %beyond = extractelement <vscale x 2 x i8> zeroinitializer, i32 2
  %array = insertvalue [1000000 x i8] zeroinitializer, i8 1, 5
  %pair = insertvalue { i8, [2 x i16] } undef, i16 9, 1, 0
  %nine = extractvalue { i8, [2 x i16] } %pair, 1, 0
  call void (...) @use({ i8, [2 x i16] } %pair, i16 %nine)
  ret void
}

define void @idle(i32 %x, i1 %b) {
  %zero = sub i32 1, 1
  %sum = add nsw i32 %zero, %x
  %product = mul i32 %sum, 1
  %masked = and i32 -1, %product
  %chosen = select i1 true, i32 %masked, i32 0
  %negated = sub i32 0, %chosen
  %inverse = udiv i32 1, %chosen
  %may.trap = sdiv i1 %b, true
  call void (...) @use(i32 %chosen)
  ret void
}
