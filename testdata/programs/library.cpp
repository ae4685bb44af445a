// C++ that uses the host's standard library, for a large module with much debug information.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

using Cell = std::variant<long, double, std::string>;

static std::optional<Cell> parse(const std::string &word) {
  if (word.empty()) return std::nullopt;
  try {
    return word.find('.') == std::string::npos ? Cell(std::stol(word)) : Cell(std::stod(word));
  } catch (const std::invalid_argument &) {
    return word;
  }
}

int main() {
  static std::mutex lock;
  std::map<std::string, std::shared_ptr<std::vector<Cell>>> rows;
  std::unordered_map<std::string, int> seen;
  std::function<void(const Cell &)> show = [](const Cell &c) { std::visit([](auto &v) { std::cout << v << ' '; }, c); };
  for (std::string line, word; std::getline(std::cin, line);) {
    std::lock_guard guard(lock);
    auto row = rows[line] = std::make_shared<std::vector<Cell>>();
    for (std::istringstream words(line); words >> word; seen[word]++)
      if (auto cell = parse(word)) row->push_back(*cell);
    std::stable_sort(row->begin(), row->end());
  }
  for (auto &[line, row] : rows) std::for_each(row->begin(), row->end(), show);
  return seen.size() > 100;
}
