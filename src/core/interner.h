#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/memory.h"
#include "core/text.h"

namespace hiergraph {

// Numbers distinct strings in the order in which they first come.
class Interner {
 public:
  Interner() = default;
  template <class Texts>
  explicit Interner(const Texts& texts) {
    add_all(texts);
  }

  // The numbers of `texts[0]`, `texts[1]`, ... Their slots are fetched ahead, as a large table is not in the
  // cache.
  template <class Texts>
  std::vector<NodeId> add_all(const Texts& texts) {
    constexpr Index kBatch = 32;
    std::vector<NodeId> numbers;
    resize_large(numbers, texts.size());
    std::array<std::uint32_t, kBatch> hashes{};
    for (Index first = 0; first < texts.size(); first += kBatch) {
      const Index count = std::min(kBatch, texts.size() - first);
      const auto home = [&](Index i) -> const Slot& { return slots_[hashes[i] & (slots_.size() - 1)]; };
      for (Index i = 0; i < count; ++i) {
        hashes[i] = hash_of(texts[first + i]);
        __builtin_prefetch(&home(i));
      }
      for (Index i = 0; i < count; ++i) {
        if (home(i).number != kNone) __builtin_prefetch(strings_[home(i).number].data());
      }
      for (Index i = 0; i < count; ++i) numbers[first + i] = add(texts[first + i], hashes[i]);
    }
    return numbers;
  }

  NodeId add(std::string_view text) { return add(text, hash_of(text)); }

  NodeId add(std::string_view text, std::uint32_t hash) {
    Slot& slot = slots_[probe(text, hash)];
    if (slot.number != kNone) return slot.number;
    if (size() == std::numeric_limits<NodeId>::max())
      refuse("the input has more than {} distinct ids", size());
    slot = {hash, size()};
    strings_.push_back(text);
    if (2 * strings_.size() > std::ssize(slots_)) grow();
    return size() - 1;
  }

  // kNone if it was never added.
  NodeId find(std::string_view text) const { return slots_[probe(text, hash_of(text))].number; }

  NodeId size() const { return static_cast<NodeId>(strings_.size()); }
  const Strings& strings() const { return strings_; }
  Strings take_strings() { return std::move(strings_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    NodeId number = kNone;
  };

  static std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  }

  std::size_t probe(std::string_view text, std::uint32_t hash) const {
    for (std::size_t i = hash;; ++i) {
      const Slot& slot = slots_[i &= slots_.size() - 1];
      if (slot.number == kNone || (slot.hash == hash && strings_[slot.number] == text)) return i;
    }
  }

  void grow() {
    std::vector<Slot> larger;
    resize_large(larger, 2 * slots_.size());
    for (const Slot& slot : slots_) {
      if (slot.number == kNone) continue;
      std::size_t i = slot.hash;
      while (larger[i &= larger.size() - 1].number != kNone) ++i;
      larger[i] = slot;
    }
    slots_ = std::move(larger);
  }

  Strings strings_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

// The order of `strings`: as numbers if all are integers, and otherwise by their bytes.
// Anything from a zero byte on only breaks ties.
std::vector<NodeId> sorted_order(const Strings& strings);

}  // namespace hiergraph
