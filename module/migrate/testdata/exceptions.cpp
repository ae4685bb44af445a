// Uses no header, so that it compiles with any installation of clang.
extern "C" int printf(const char *, ...);

struct Wide { char tag; __int128 value; short tail; };
struct Large { long words[6]; };
struct Node { Node *next; int key; };
struct Shape { virtual ~Shape() { printf("~Shape\n"); } virtual double area() const = 0; };
struct Square : Shape { double side; Square(double s) : side(s) {} double area() const override { return -side * -side; } };
struct Failure { int code; };
struct Guard { const char *name; ~Guard() { printf("leave %s\n", name); } };
enum class Color : unsigned char { Red, Blue = 200 };

Wide table[2] = {{'a', (__int128)1 << 100, 3}, {'b', -5, 4}};
thread_local int depth = 7;
volatile int seed = 5;

__attribute__((noinline)) Large rotate(Large large, int count) {
  Large rotated;
  for (int index = 0; index < 6; index++) rotated.words[index] = large.words[(index + count) % 6];
  return rotated;
}

__attribute__((noinline)) int sumList(const Node *node) {
  int total = 0;
  for (; node; node = node->next) total += node->key < 0 ? -node->key : node->key;
  return total;
}

__attribute__((noinline)) unsigned reduce(const unsigned *values, int count) {
  unsigned largest = 0;
  for (int index = 0; index < count; index++) largest = values[index] > largest ? values[index] : largest;
  return __builtin_rotateleft32(largest, count);
}

__attribute__((noinline)) void descend(int level) {
  Guard guard{level % 2 ? "odd" : "even"};
  if (level == 0) throw Failure{depth};
  depth++;
  descend(level - 1);
}

int main() {
  Wide local = table[seed % 2];
  printf("%c %d %d %d\n", local.tag, (int)local.value, ((unsigned char *)table)[16 + 12], ((short *)table)[40]);
  printf("%ld\n", rotate(Large{{1, 2, 3, 4, 5, 6}}, seed).words[2]);
  Node last{nullptr, -seed}, first{&last, 9};
  unsigned values[64];
  for (int index = 0; index < 64; index++) values[index] = index * 2654435761u * seed;
  printf("%d %u %d\n", sumList(&first), reduce(values, 59 + seed), (int)Color::Blue);
  Shape *shape = new Square(seed);
  printf("%g %d\n", shape->area(), __builtin_isnan(shape->area()));
  delete shape;
  try {
    descend(seed - 2);
  } catch (const Failure &failure) {
    printf("caught %d\n", failure.code);
  }
}
