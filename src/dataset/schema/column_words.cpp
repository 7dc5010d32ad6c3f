#include "dataset/schema/column_words.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "dataset/schema/column_names.h"
#include "table/table.h"

namespace hiergraph {
namespace {

// Each word of these lists has a space on both sides.
constexpr std::string_view kIdWords =
    " id ids uid uuid guid key index idx name code no symbol address addr ip url email node vertex entity ";
constexpr std::string_view kUserWords =
    " user username customer client buyer shopper member visitor viewer listener reader reviewer player "
    "student patient ";
constexpr std::string_view kItemWords =
    " item product movie film book song track artist album game article video business merchant sku asin "
    "isbn course anime recipe restaurant ";
constexpr std::string_view kNodeWords =
    " account actor airport author company disease drug employee friend gene host manager page paper person "
    "protein station team ";
constexpr std::string_view kRecordWords =
    " edge row record line transaction txn tx hash order invoice payment event session trip ride message "
    "interaction rating review result link ";
constexpr std::string_view kCategoryWords =
    " type kind relation relationship rel predicate category class label status split sign direction "
    "currency method mode channel protocol proto port action gender genre group ";
constexpr std::string_view kTimeWords =
    " time timestamp ts date datetime year month week day hour step since until at created updated epoch ";
constexpr std::string_view kAmountWords =
    " amount amt price cost fee total quantity qty count balance bytes packets duration value ";
constexpr std::string_view kMeasureWords =
    " weight score rating stars grade rank distance dist length size age nonce lat latitude lon lng long "
    "longitude probability prob confidence similarity correlation pvalue frequency freq mask comment text "
    "description note notes ";

constexpr auto kStrongMarkers = std::to_array<NamePair>({
    {"orig", "dest"},
    {"org", "dest"},
    {"src", "target"},
    {"source", "dst"},
    {"payer", "payee"},
    {"sender", "beneficiary"},
    {"sending", "receiving"},
    {"follower", "following"},
    {"departure", "arrival"},
    {"pickup", "dropoff"},
    {"winner", "loser"},
    {"home", "away"},
    {"bait", "prey"},
    {"user", "friend"},
    {"employee", "manager"},
});
constexpr auto kWeakMarkers =
    std::to_array<NamePair>({{"1", "2"}, {"0", "1"}, {"a", "b"}, {"x", "y"}, {"first", "second"}});

}  // namespace

bool has_word(std::string_view list, const std::string& word) {
  const bool is_plural = word.size() > 3 && word.ends_with('s');
  return list.contains(" " + word + " ") ||
         (is_plural && list.contains(" " + word.substr(0, word.size() - 1) + " "));
}

std::vector<std::string> split_words(std::string_view name) {
  if (const std::size_t colon = name.rfind(':');
      colon != std::string_view::npos && canonical_name(name) == canonical_name(name.substr(0, colon)))
    name = name.substr(0, colon);
  std::string spaced;
  unsigned char previous = 0;
  for (const unsigned char character : name) {
    if (std::isupper(character) != 0 && std::islower(previous) != 0) spaced += ' ';
    spaced += character >= 0x80 || std::isalpha(character) != 0 ? static_cast<char>(character) : ' ';
    previous = character;
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) words.push_back(lower_case(word));
  if (!words.empty() && words.back().size() > 4 && words.back().ends_with("id")) {
    const std::string stem = words.back().substr(0, words.back().size() - 2);
    for (const std::string_view list : {kUserWords, kItemWords, kNodeWords, kRecordWords, kIdWords}) {
      if (!has_word(list, stem)) continue;
      words.back() = stem;
      words.emplace_back("id");
      break;
    }
  }
  return words;
}

NameClass classify_name(std::string_view name) {
  const std::vector<std::string> words = split_words(name);
  const auto has_any_word = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const std::string& word) { return has_word(list, word); });
  };
  const std::string canonical = canonical_name(name);
  if (canonical.empty() || canonical.starts_with("unnamed") ||
      has_word(" id uuid index idx key no ", canonical))
    return NameClass::kRecordId;
  if (words.empty()) return NameClass::kUnknown;
  if (!has_word(kIdWords, words.back())) {
    if (has_any_word(kTimeWords)) return NameClass::kTime;
    if (has_any_word(kAmountWords) || canonical.contains("balance")) return NameClass::kAmount;
    if (has_any_word(kMeasureWords) || words[0] == "is" || words[0] == "num") return NameClass::kMeasure;
  }
  if (has_any_word(kCategoryWords)) return NameClass::kCategory;
  if (has_any_word(kUserWords)) return NameClass::kUser;
  if (has_any_word(kItemWords)) return NameClass::kItem;
  if (has_any_word(kRecordWords)) return NameClass::kRecordId;
  return has_any_word(kIdWords) || has_any_word(kNodeWords) ? NameClass::kNodeId : NameClass::kUnknown;
}

std::vector<PairedNames> find_paired_names(std::span<const std::string> names) {
  constexpr std::size_t kMaxNameLength = 100;
  std::vector<std::string> canonical;
  std::unordered_map<std::string, std::size_t> index_of;
  for (std::size_t i = 0; i < names.size(); ++i)
    index_of.try_emplace(canonical.emplace_back(canonical_name(names[i])), i);
  std::vector<PairedNames> pairs;
  const auto add_pairs = [&](const NamePair& markers, bool is_strong) {
    for (std::size_t source = 0; source < canonical.size(); ++source) {
      const std::string& name = canonical[source];
      if (name.size() > kMaxNameLength) continue;
      for (std::size_t offset = 0; (offset = name.find(markers.source, offset)) != std::string::npos;
           ++offset) {
        const auto target =
            index_of.find(std::string(name).replace(offset, markers.source.size(), markers.target));
        if (target != index_of.end())
          pairs.push_back({source, target->second, is_strong, name != markers.source});
      }
    }
  };
  for (const NamePair& markers : kEndpointNames)
    add_pairs(markers, !std::ranges::contains(kWeakSourceNames, markers.source));
  for (const NamePair& markers : kStrongMarkers) add_pairs(markers, true);
  for (const NamePair& markers : kWeakMarkers) add_pairs(markers, false);
  return pairs;
}

std::string get_id_space(const std::string& name) {
  const std::size_t offset = std::min(name.find("_ID("), name.find(":ID("));
  return offset == std::string::npos ? "" : name.substr(offset + 3);
}

bool is_self_reference_name(std::string_view name) {
  return has_word(" parent parentid manager managerid supervisorid reportsto replyto replytoid ",
                  canonical_name(name));
}

}  // namespace hiergraph
