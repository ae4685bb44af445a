// C++ with templates, virtual calls and exceptions. It has no headers, so that it compiles for any x86-64 target.
using size_t = decltype(sizeof 0);
void *operator new(size_t, void *p) noexcept;
void operator delete(void *, void *) noexcept;
extern "C" int printf(const char *, ...);
void may_throw(int);

namespace geometry {
inline namespace v2 {
enum class Unit : unsigned long long { Metre, Far = ~0ULL };

struct Shape {
  static inline int count = 0;
  static constexpr double pi = 3.141592653589793;
  Shape() { ++count; }
  Shape(const Shape &) = delete;
  virtual ~Shape() { --count; }
  virtual double area() const = 0;
  virtual Shape *grown(double) & { return this; }

protected:
  Unit unit = Unit::Metre;
};
} // namespace v2

struct Named {
  virtual const char *name() const noexcept { return "shape"; }
  virtual ~Named();
  unsigned flags : 5;
};
Named::~Named() = default;

struct Round : virtual Shape { double radius = 1; };
class Circle final : public Named, public Round {
  friend struct Inspector;

public:
  explicit Circle(double r) { radius = r; may_throw(1); }
  double area() const override { return pi * radius * radius; }
  Circle *grown(double by) & override { radius += by; return this; }
  const char *name() const noexcept override { return "circle"; }
};
} // namespace geometry

namespace g = geometry;
using namespace geometry;
using geometry::Circle;

template <class T, size_t Inline = 4> class Vector {
  alignas(T) unsigned char room[Inline * sizeof(T)];
  T *items = reinterpret_cast<T *>(room);
  size_t length = 0;

public:
  using value_type = T;
  ~Vector() { while (length) items[--length].~T(); }
  template <class... Args> T &emplace(Args &&...args) {
    if (length == Inline) throw length;
    T *item = new (items + length) T(static_cast<Args &&>(args)...);
    return ++length, *item;
  }
  T *begin() { return items; }
  T *end() { return items + length; }
};

template <template <class, size_t> class Container, int *Counter, auto Value> struct Holder {
  Container<long, 2> held;
  int get() { return held.emplace(Value) + *Counter; }
};

template <int N> constexpr long factorial = N * factorial<N - 1>;
template <> constexpr long factorial<0> = 1;

namespace {
struct Guard {
  int id;
  Guard(int id) : id(id) { may_throw(id); }
  Guard(Guard &&other) noexcept : id(other.id) {}
  ~Guard() { printf("%d\n", id); }
};
struct Failure { int code; const char *why; };
} // namespace

int total;
Guard at_start(1);
thread_local Guard per_thread(2);
double (Shape::*measure)() const = &Shape::area;
double Round::*extent = &Round::radius;
decltype(nullptr) nothing;
union Cell { char16_t narrow[2]; char32_t wide; wchar_t native; } cell = {{u'a', u'\u20ac'}};

Shape &unit_circle() {
  static Circle circle(1);
  return circle;
}

static Guard pass(Guard guard) { return guard; }

int handle(int n) {
  Guard outer(n);
  try {
    Guard inner = pass(n + per_thread.id);
    try {
      may_throw(n);
      if (n > 3) throw Failure{n, "large"};
    } catch (int code) {
      Guard handling(code);
      throw;
    }
  } catch (const Failure &f) {
    return f.code;
  } catch (Shape *) {
    return -2;
  } catch (...) {
    may_throw(0);
  }
  return 0;
}

void never(int n) noexcept { Guard guard(n); may_throw(n); }

template <class F> auto twice(F f) { return [=](auto x) { return f(f(x)); }; }

double survey(Shape *shape, int n) {
  Vector<Circle> circles;
  Vector<Guard, 8> guards;
  for (int i = 0; i < n; i++) circles.emplace(guards.emplace(i).id * 0.5);
  double sum = (shape->*measure)() + factorial<12>;
  for (auto &circle : circles) sum += circle.grown(1)->area() + circle.*extent;
  if (auto *named = dynamic_cast<Named *>(shape)) printf("%s\n", named->name());
  auto [code, why] = Failure{Holder<Vector, &total, 'x'>().get(), "none"};
  Shape *made = new Circle(code);
  Named *many = new Named[n];
  delete made;
  delete[] many;
  return twice([&sum, n](double x) { return x * sum + n; })(2.0) + *why;
}
