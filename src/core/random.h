#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "core/types.h"

// Counter-based random numbers: a draw depends on its key and position alone, never on threads or on the
// standard library's distributions.
namespace hiergraph {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr std::uint64_t derive_key(std::uint64_t key, std::uint64_t counter) {
  return scramble(scramble(key) + (counter + 1) * 0x9e3779b97f4a7c15);
}

// Model files hold such keys of ids, so this function must never change.
constexpr std::uint64_t derive_key(std::uint64_t key, std::string_view name) {
  for (const char letter : name) key = derive_key(key, static_cast<unsigned char>(letter));
  return key;
}

class Random {
 public:
  // Each purpose has a stream of its own, so that one part's draws do not move another's.
  Random(std::uint64_t seed, std::string_view purpose) : key_(derive_key(seed, purpose)) {}

  std::uint64_t next() { return derive_key(key_, counter_++); }
  NodeId below(Index bound) { return static_cast<NodeId>(uniform() * static_cast<double>(bound)); }
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }  // in [0, 1)
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (Index i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t key_;
  std::uint64_t counter_ = 0;
};

}  // namespace hiergraph
