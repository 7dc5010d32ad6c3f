#include "core/interner.h"

#include <algorithm>

#include "core/parallel.h"

namespace hiergraph {
namespace {

// An integer of any length.
struct Digits {
  Index signed_length = 0;
  std::string_view digits;  // without leading zeros

  bool operator<(const Digits& other) const {
    if (signed_length != other.signed_length) return signed_length < other.signed_length;
    return signed_length < 0 ? other.digits < digits : digits < other.digits;
  }
};

std::optional<Digits> as_integer(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() ||
      !std::ranges::all_of(text, [](char letter) { return letter >= '0' && letter <= '9'; })) {
    return std::nullopt;
  }
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  return Digits{negative ? -std::ssize(text) : std::ssize(text), text};
}

std::uint64_t rank_of(std::string_view text) {
  std::uint64_t rank = 0;
  for (std::size_t i = 0; i < 8; ++i)
    rank = rank << 8 | (i < text.size() ? static_cast<unsigned char>(text[i]) : 0);
  return rank;
}

std::uint64_t rank_of(const Digits& number) {
  constexpr std::uint64_t kZero = std::uint64_t{1} << 63;
  std::uint64_t size = 0;
  for (const char digit : number.digits.substr(0, 18)) size = 10 * size + (digit - '0');
  // Each further digit adds 10^18, so that 64-bit ids have distinct ranks too.
  if (number.digits.size() > 18)
    size = number.digits.size() > 26 ? kZero - 1
                                     : size + (number.digits.size() - 18) * 1'000'000'000'000'000'000;
  return number.signed_length < 0 ? kZero - size : kZero + size;
}

}  // namespace

std::vector<NodeId> sorted_order(const Strings& strings) {
  bool numeric = true;
  std::string_view common = strings.empty() ? "" : strings[0];
  for (const std::string_view text : strings) {
    numeric = numeric && as_integer(text);
    common = common.substr(0, std::ranges::mismatch(common, text).in1 - common.begin());
  }
  // Most comparisons are settled by a number that stands for the start of the string.
  std::vector<std::pair<std::uint64_t, NodeId>> ranks(strings.size());
  parallel_ranges(strings.size(), 1 << 16, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      ranks[i] = {numeric ? rank_of(*as_integer(strings[i])) : rank_of(strings[i].substr(common.size())),
                  static_cast<NodeId>(i)};
  });
  const auto less = [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const std::string_view x = strings[a.second], y = strings[b.second];
    if (numeric && *as_integer(x) < *as_integer(y)) return true;
    return !(numeric && *as_integer(y) < *as_integer(x)) && x < y;
  };
  if (!std::ranges::is_sorted(ranks, less)) std::ranges::sort(ranks, less);
  std::vector<NodeId> order(ranks.size());
  std::ranges::transform(ranks, order.begin(), [](const auto& rank) { return rank.second; });
  return order;
}

}  // namespace hiergraph
