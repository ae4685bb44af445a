// clang++-22 --target=x86_64-linux-gnu -O0 -g -fdebug-compilation-dir=. -fno-discard-value-names -c -emit-llvm program.cpp -o program.bc
struct Guard { int *count; ~Guard() { --*count; } };
struct Shape { virtual int area() const = 0; };
struct Square : Shape { int side = 3; int area() const override { return side * side; } };

extern const char unused[] = "unused text";
[[gnu::cold]] void complain(const char *);

static int divide(int x, int y) {
  if (y == 0) complain("by zero");
  int quotient = x / y;
  return quotient;
}

int total(const Shape &shape, int n) {
  int sum = 0, depth = 1;
  Guard guard{&depth};
  for (int i = 0; i < n; i++)
    switch (i & 3) {
    case 0: sum += shape.area(); break;
    case 1: sum += divide(sum, i); break;
    default: sum ^= i;
    }
  return sum;
}

int main(int argc, char **) { return total(Square(), argc); }
