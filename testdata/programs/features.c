// C that reaches as much of LLVM's IR as C can. It has no headers, so that it compiles for any x86-64 target.
typedef __SIZE_TYPE__ size_t;
typedef float v4f __attribute__((vector_size(16)));
typedef int v4i __attribute__((vector_size(16)));
typedef unsigned char v16b __attribute__((vector_size(16)));

int printf(const char *, ...);
void *malloc(size_t) __attribute__((malloc, alloc_size(1)));
void *calloc(size_t, size_t) __attribute__((alloc_size(1, 2)));
void *aligned(size_t, size_t) __attribute__((alloc_align(2), returns_nonnull));
void free(void *);
_Noreturn void quit(int) __attribute__((cold));
int save(void *) __attribute__((returns_twice));
extern int maybe(int) __attribute__((weak));

enum color { RED = -1, GREEN, BLUE = 0x7fffffff };
struct bits { unsigned a : 3; int b : 11; _Bool c : 1; long long d : 40; };
struct __attribute__((packed)) packed { char tag; long long value; short tail[3]; };
struct big { double m[4][4]; enum color color; const char *name; };
struct list { struct list *next; union { int i; float f; void *p; }; char data[]; };
struct hidden;

const char greeting[] = "h\303\251llo \"w\\orld\"\n\t";
const short table[8] = {1, -2, 3, -32768, 32767};
const float floats[] = {0.1f, -0.0f, 1e10f, 1e-40f, __builtin_inff(), __builtin_nanf("1"), 16777216.f, 0.5f};
double doubles[] = {0.1, 1.0, 1e100, 123456.0, 1234567.0, 5e-324, -2.5e-5, 3.141592653589793};
long double extended = 3.14159265358979323846264338327950288L;
_Complex double rotation = 0.5 + 2.0i;
__int128 huge = (__int128)-12345 << 70;
_BitInt(77) odd = -5;
unsigned _BitInt(3) tiny = 5;
struct bits some_bits = {5, -100, 1, 1LL << 38};
struct packed tight = {'x', -1, {1, 2, 3}};
struct big identity = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}, BLUE, greeting + 3};
struct list ring = {&ring, {.f = 2.5f}};
struct hidden *secret;
v4i ones = {1, 1, 1, 1}, ramp = {0, 1, 2, 3};
char zeros[1 << 20] __attribute__((aligned(4096)));
size_t address = (size_t)&table[2];
int tentative __attribute__((common));
__attribute__((weak)) int overridable = 3;
__attribute__((used)) static volatile int kept = 7;
_Thread_local int per_thread = 1;
static __thread long counters[4] __attribute__((tls_model("initial-exec")));
_Atomic long shared;
__attribute__((address_space(256))) int *segment;

#if defined __ELF__
__attribute__((section(".mydata"), visibility("protected"))) int placed = 1;
__float128 quad = 1.5Q;
static int plain(int x) { return x + 1; }
static int (*choose(void))(int) { return plain; }
int chosen(int) __attribute__((ifunc("choose")));
extern int also_placed __attribute__((alias("placed")));
int weakly(int) __attribute__((weak, alias("plain")));
__asm__(".globl marker\nmarker: .byte 1");
#elif defined __APPLE__
__attribute__((section("__DATA,__mine"), visibility("hidden"))) int placed = 1;
#else
__declspec(dllexport) int placed = 1;
__declspec(dllimport) int imported(int);
__declspec(selectany) int anyone = 2;
int guarded(int x) {
  __try {
    __try { x = imported(x); } __finally { placed++; }
  } __except (x > 1) { return -1; }
  return x;
}
#endif

__attribute__((constructor(200))) static void start(void) { kept++; }
__attribute__((destructor)) static void stop(void) { kept--; }

int sum(int n, ...) {
  __builtin_va_list list, copy;
  __builtin_va_start(list, n);
  __builtin_va_copy(copy, list);
  double total = 0;
  while (n--) total += n & 1 ? __builtin_va_arg(list, int) : __builtin_va_arg(list, double);
  __builtin_va_end(list);
  return (int)total + __builtin_va_arg(copy, struct packed).tag;
}

long atomics(int *p, float *f, unsigned char *flag) {
  int expected = __atomic_load_n(p, __ATOMIC_ACQUIRE);
  while (!__atomic_compare_exchange_n(p, &expected, expected * 3, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {}
  __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __atomic_signal_fence(__ATOMIC_ACQUIRE);
  __atomic_fetch_add(f, 1.5f, __ATOMIC_RELAXED);
  __atomic_fetch_nand((volatile int *)p, 6, __ATOMIC_SEQ_CST);
  __atomic_fetch_max(p, 9, __ATOMIC_RELAXED);
  return (shared ^= 5) + __atomic_exchange_n(p, per_thread++, __ATOMIC_ACQ_REL) + counters[*p & 3]++;
}

int assembly(int x, int *p) {
  __asm__ volatile("addl %2, %0\n\tincl %1" : "+r"(x), "+m"(*p) : "ri"(7) : "cc", "memory");
  __asm__ goto("testl %0, %0; jz %l1; js %l2" : : "r"(x) : : zero, negative);
  return x;
zero:
  return 0;
negative:
  return *segment;
}

int interpret(const unsigned char *code) {
  static void *const handlers[] = {&&done, &&increment, &&twice};
  static const int distances[] = {&&increment - &&done, &&twice - &&done};
  int value = distances[*code & 1];
  goto *handlers[*code++];
increment:
  value++;
  goto *handlers[*code++];
twice:
  value *= 2;
  goto *handlers[*code++];
done:
  return value;
}

v4f vectors(v4f a, v4f b, v16b bytes, int lane) {
  v4i mask = a < b;
  a[lane & 3] = -b[1] / a[2];
  b = __builtin_shufflevector(a, b, 7, 0, -1, 2);
  return a * b + __builtin_convertvector((mask & ramp) + ones + (v4i)(bytes >> 1), v4f);
}

void saxpy(float *restrict y, const float *restrict x, float a, size_t n) {
#pragma clang fp reassociate(on) contract(fast)
  for (size_t i = 0; i < n; i++) y[i] += a * x[i];
}

static inline __attribute__((always_inline)) int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

struct big transpose(struct big in) {
  struct big out = in;
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) out.m[i][j] = in.m[j][clamp(i + in.color, 0, 3)];
  return out;
}

const char *classify(long long n, struct bits b) {
  switch (n + b.b - b.d) {
  case -1: return "minus one";
  case 0 ... 3: return "small";
  case 1LL << 40: return greeting;
  case 99: __builtin_unreachable();
  case 100: quit(b.a);
  default: return __builtin_expect(b.c, 0) ? identity.name : 0;
  }
}

long double numbers(_BitInt(77) a, unsigned __int128 b, _Complex double z, unsigned short h, signed char c) {
  int product;
  if (__builtin_mul_overflow(h, (int)a, &product)) __builtin_trap();
  z *= rotation;
  return extended * (long double)(long)(a * odd / 3 % 11 + tiny) + (unsigned)(b >> c) % 7u + __real__ z +
         (float)__imag__ z + __builtin_popcount(product) + __builtin_fabs(doubles[h & 7]) + (unsigned)floats[c & 7];
}

static void release(char **p) { free(*p); }

int memory(int n) {
  int lengths[n][n + 1];
  __attribute__((cleanup(release))) char *text = malloc(n);
  void *buffer[32] = {calloc(n, 2), aligned(n, 64), __builtin_alloca(n)};
  if (save(buffer)) return maybe ? maybe(n) : -1;
  __builtin_memset(lengths, 1, sizeof lengths);
  __builtin_memmove(text, greeting, 5);
  __builtin_assume(n > 2);
  __builtin_prefetch(__builtin_assume_aligned(text, 16));
  __builtin_nontemporal_store(n, &tentative);
  return printf("%s %d\n", text, lengths[1][2]);
}

__attribute__((noinline, preserve_most)) int rare(int x) { return x - overridable; }
__attribute__((vectorcall, target("avx2"))) v4f wide(v4f x) { return x + x; }
int forward(int x) { __attribute__((musttail)) return memory(x + rare(x)); }
