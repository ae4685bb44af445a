target datalayout = "E"

define void @copy(ptr %to, ptr %from) {
  %x = load i53, ptr %from, align 8, !noundef !0, !nontemporal !1
  %y = sext i53 %x to i72
  store i72 %y, ptr %to, align 4
  ret void
}

!0 = !{}
!1 = !{i32 1}
