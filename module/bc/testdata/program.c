// Compiles as C and as C++, and for any target without its headers.
#ifdef __cplusplus
extern "C"
#endif
    int printf(const char *, ...);

#ifdef __x86_64__
__asm__(".text");
#endif

struct point { short x; double y; char name[6]; };

static struct point scale(struct point p, unsigned factor) {
  p.y *= factor;
  return p;
}

#ifdef __cplusplus
struct guard { ~guard() { printf("unwound\n"); } };
static int parse(int n) try {
  guard g;
  if (n > 0) throw n;
  return 0;
} catch (int thrown) { return thrown + 1; }
#else
static int parse(int n) { return n + 1; }
#endif

int main(int argc, char **argv) {
  struct point p = {3, 0.1, "point"};
  int total = 2 * 21;
  for (int i = 0; i < argc + 4; i++) __atomic_fetch_add(&total, i, __ATOMIC_RELAXED);
  p = scale(p, total);
  printf("%s %d %.3f %d %d\n", p.name, total, p.y, __builtin_isinf(p.y), parse(argc));
  return 0;
}
