#include <cstdio>
#include <stdexcept>
#include <vector>

extern "C" __attribute__((noinline)) int square(int base) { return base * base; }

extern "C" __attribute__((noinline)) int add_squares(int left, int right) { return square(left) + square(right); }

extern "C" __attribute__((noinline)) void require_small(int number) {
  if (number > 30) throw std::range_error("too large");
}

int main(int argc, char **) {
  std::vector<int> sums;
  try {
    for (int index = argc; index < 100; index++) {
      sums.push_back(add_squares(index, index + 1));
      require_small(sums.back());
    }
  } catch (const std::exception &error) {
    std::printf("%zu sums, then %s\n", sums.size(), error.what());
  }
}
