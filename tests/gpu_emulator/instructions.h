#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "machine.h"

// What translate.py's output calls: the PTX instructions that differ from C++'s operators.
namespace emulator {

template <class T>
[[gnu::always_inline]] inline T as(Word bits) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return static_cast<T>(bits);
}

template <class T>
[[gnu::always_inline]] inline Word word(T value) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<std::uint32_t>(value);
  return static_cast<Word>(value);
}

// kCount values, which are aligned as a whole.
template <class T, int kCount, class Memory>
T* at(Memory& memory, Word address) {
  constexpr std::size_t kSize = kCount * sizeof(T);
  if (address % kSize != 0) require(false, "a misaligned access");
  if constexpr (std::is_same_v<Memory, GlobalMemory>) {
    return reinterpret_cast<T*>(memory.find(address, kSize));
  } else {
    const auto offset = static_cast<std::uint32_t>(address);
    if (offset + kSize > memory.size())
      require(false, "an access beyond the parameters or the shared memory");
    return reinterpret_cast<T*>(memory.data() + offset);
  }
}

template <class T>
[[gnu::always_inline]] inline T selected(T chosen, T other, bool condition) {
  return condition ? chosen : other;
}

// NaN loses to a number.
template <class T>
T smaller(T a, T b) {
  return std::isnan(a) ? b : std::min(a, b);
}

template <class T>
T larger(T a, T b) {
  return std::isnan(a) ? b : std::max(a, b);
}

template <class T>
T shifted_left(T value, std::uint32_t count) {
  return count < 8 * sizeof(T) ? value << count : 0;
}

template <class T>
T shifted_right(T value, std::uint32_t count) {
  constexpr std::uint32_t kMost = 8 * sizeof(T) - 1;
  return count <= kMost ? value >> count : value >> kMost >> 1;
}

inline bool inverted(bool value) { return !value; }

template <class T>
T inverted(T value) {
  return ~value;
}

// The lane that shfl.bfly reads. `bounds` has the last lane, and from bit 8 the mask of a segment's number.
inline Word butterfly(Word lane, Word flip, Word bounds) {
  const Word segment = bounds >> 8 & 31, last = (lane & segment) | (bounds & 31 & ~segment),
             other = lane ^ (flip & 31);
  return other <= last ? other : lane;
}

inline int leading_zeros(std::uint32_t value) { return value == 0 ? -1 : std::countl_zero(value); }

inline std::uint32_t reversed(std::uint32_t value) {
  std::uint32_t result = 0;
  for (int bit = 0; bit < 32; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

inline float downward(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest > value ? std::nextafter(nearest, -INFINITY) : nearest;
}

inline float toward_zero(double value) { return value < 0 ? -downward(-value) : downward(value); }

}  // namespace emulator
