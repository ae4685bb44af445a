// clang-22 -O1 -flto=thin -fno-ident -c thinlto.c -o thinlto.bc
double get_tenth(void) { return 0.1; }
int get_answer(void) { return 42; }
int add_offset(int x) { return x + 7; }
