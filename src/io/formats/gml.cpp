// GML (Himsolt, 1997): keys, each with a number, a string, or a list of keys in brackets.

#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>

#include "io/formats/graph_tables.h"

namespace hiergraph {
namespace {

// "&#233;", "&#xe9;" and XML's five names. Anything else stays as it is.
std::string without_entities(std::string_view text) {
  constexpr auto kNamed = std::to_array<std::pair<std::string_view, char>>(
      {{"amp", '&'}, {"quot", '"'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}});
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t length = text[i] == '&' ? text.substr(i + 1, 10).find(';') : std::string_view::npos;
    const std::string_view name = length == std::string_view::npos ? "" : text.substr(i + 1, length);
    std::uint32_t code = 0;
    if (name.starts_with('#'))
      std::from_chars(name.data() + (name.starts_with("#x") ? 2 : 1), name.end(), code,
                      name.starts_with("#x") ? 16 : 10);
    for (const auto& [known, letter] : kNamed) code = name == known ? letter : code;
    if (code == 0 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
      plain += text[i];
      continue;
    }
    utf8::append(code, std::back_inserter(plain));
    i += length + 1;
  }
  return plain;
}

class GmlReader {
 public:
  explicit GmlReader(const GraphFile& input)
      : input_(input), text_(input.file.bytes), tables_(input), lines_(text_) {}

  RawData read() {
    for (std::string_view key = token(); !key.empty(); key = token()) {
      const std::string_view first = value_after(key);
      if (first == "[" && key == "graph") {
        read_graph();
        if (token() == "graph")
          input_.reporter.notice("{} holds several graphs, and only the first is read", input_.file.name);
        RawData raw = tables_.finish();
        name_nodes_by_captions(raw);
        exclude_drawing_attributes(raw, input_);
        return raw;
      }
      if (first == "[") skip_list();
    }
    refuse("{} has no 'graph [ ... ]'; check that it is GML", input_.file.name);
  }

 private:
  [[noreturn]] void refuse_here(std::string_view fault) {
    refuse("{}, line {}: {}", input_.file.name, lines_.at(static_cast<Index>(at_)), fault);
  }

  // A string keeps its opening quote. Empty at the end.
  std::string_view token() {
    const auto is_space = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
    while (at_ < text_.size() && (is_space(text_[at_]) || text_[at_] == '#'))
      at_ = text_[at_] == '#' ? std::min(text_.find_first_of("\r\n", at_), text_.size()) : at_ + 1;
    const std::size_t begin = at_;
    if (at_ == text_.size()) return {};
    if (text_[at_] == '"') {
      const std::size_t end = text_.find('"', at_ + 1);
      if (end == std::string_view::npos)
        refuse_here("a quote opens and does not close; the file may be cut off");
      at_ = end + 1;
      return text_.substr(begin, end - begin);
    }
    const auto is_bracket = [&] { return text_[at_] == '[' || text_[at_] == ']'; };
    if (is_bracket()) return text_.substr(at_++, 1);
    while (at_ < text_.size() && !is_space(text_[at_]) && !is_bracket() && text_[at_] != '"') ++at_;
    return text_.substr(begin, at_ - begin);
  }

  std::string_view value_after(std::string_view key) {
    if (key == "[" || key == "]" || key.starts_with('"'))
      refuse_here(fmt::format("a key is expected, not {}", quote(key)));
    const std::string_view value = token();
    if (value.empty() || value == "]")
      refuse_here(fmt::format("the key {} has no value; the file may be cut off", quote(key)));
    return value;
  }

  // Calls `visit(key, value)` up to the end of the open list. It must consume any list that a value opens.
  template <class Visit>
  void for_each_entry(Visit visit) {
    for (std::string_view key = token(); key != "]"; key = token()) {
      if (key.empty()) refuse_here("a bracket does not close; the file may be cut off");
      visit(key, value_after(key));
    }
  }

  void skip_list(int depth = 1) {
    if (depth > kMaxNesting)
      refuse_here(fmt::format("lists are nested more than {} deep, which is the limit", kMaxNesting));
    for_each_entry([&](std::string_view, std::string_view value) {
      if (value == "[") skip_list(depth + 1);
    });
  }

  // Leaves the element's plain values in `entries_`; lists, such as drawings, are passed over.
  void read_element() {
    entries_.clear();
    for_each_entry([&](std::string_view key, std::string_view value) {
      if (value == "[") return skip_list();
      const std::string cell =
          value.starts_with('"') ? without_entities(value.substr(1)) : std::string(value);
      if (cell == "_networkx_list_start") return;
      if (entries_.empty() || entries_.back().first != key) entries_.emplace_back(key, "");
      (entries_.back().second += entries_.back().second.empty() ? "" : ";") +=
          cell;  // a key is repeated for a list
    });
  }

  std::string take(std::string_view key) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) refuse_here(fmt::format("this element has no {}; add it", key));
    std::string value = std::move(found->second);
    entries_.erase(found);
    return value;
  }

  void read_graph() {
    bool directed = false;
    for_each_entry([&](std::string_view key, std::string_view value) {
      if (key == "directed") directed = value == "1";
      if (value != "[") return;
      if (key != "node" && key != "edge") return skip_list();
      const Index line = lines_.at(static_cast<Index>(at_));
      read_element();
      const std::string first = take(key == "node" ? "id" : "source");
      if (key == "node") tables_.nodes.add_row(line, {first});
      if (key == "edge") tables_.add_edge(line, first, take("target"), directed);
      for (const auto& [name, cell] : entries_) {
        if (key == "node" && name == "label") {
          tables_.set_caption(cell);
        } else {
          (key == "node" ? tables_.nodes : tables_.edges).set(name, cell);
        }
      }
    });
    if (directed) tables_.make_all_directed();
  }

  using Entry = std::pair<std::string_view, std::string>;

  const GraphFile& input_;
  std::string_view text_;
  std::size_t at_ = 0;
  GraphTables tables_;
  LineCounter lines_;
  std::vector<Entry> entries_;
};

}  // namespace

RawData read_gml(const GraphFile& input) { return GmlReader(input).read(); }

}  // namespace hiergraph
