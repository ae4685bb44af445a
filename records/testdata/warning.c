/* warning.dia and warning.remarks are from clang 22; see TestClangReadsAndWritesDiagnostics and TestRemarksAgreeWithRemarkutil. */
static int twice(int x) { return x * 2; }
int check(int x) {
  int unused;
  if (x = 3) return twice(x);
  return 0;
}
