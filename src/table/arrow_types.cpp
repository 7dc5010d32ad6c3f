#include "table/arrow_types.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/text.h"

namespace hiergraph {

ArrowKind classify_arrow_type(const ArrowSchema& schema) {
  using enum ArrowKind;
  // A format that ends with a colon has parameters.
  static constexpr auto kFormats =
      std::to_array<std::pair<std::string_view, ArrowKind>>({{" n ", kNull},
                                                             {" b ", kBoolean},
                                                             {" c C s S i I l L ", kInteger},
                                                             {" e f g ", kFloat},
                                                             {" d: ", kDecimal},
                                                             {" u U vu z Z vz w: ", kString},
                                                             {" tdD tdm ", kDate},
                                                             {" tss: tsm: tsu: tsn: ", kTimestamp},
                                                             {" tts ttm ttu ttn ", kTimeOfDay},
                                                             {" tDs tDm tDu tDn ", kDuration},
                                                             {" +l +L +vl +vL +w: ", kList}});
  if (schema.dictionary != nullptr) return kDictionary;
  const std::string_view format = schema.format;
  if (format == "w:16" && find_arrow_metadata(schema, "ARROW:extension:name") == "arrow.uuid") return kUuid;
  const std::string word =
      " " + std::string(format.contains(':') ? format.substr(0, format.find(':') + 1) : format) + " ";
  const auto* found =
      std::ranges::find_if(kFormats, [&](const auto& entry) { return entry.first.contains(word); });
  return found == kFormats.end() ? kUnsupported : found->second;
}

const ArrowSchema& get_value_schema(const ArrowSchema& schema) {
  const ArrowSchema* values = &schema;
  while (values->dictionary != nullptr || classify_arrow_type(*values) == ArrowKind::kList)
    values = values->dictionary != nullptr ? values->dictionary : values->children[0];
  return *values;
}

std::string get_arrow_type_name(const ArrowSchema& schema) {
  static constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"+s", "struct"}, {"+m", "map"}, {"+u", "union"}, {"+r", "run-end encoded"}, {"ti", "interval"}});
  for (const auto& [prefix, name] : kNames) {
    if (std::string_view(schema.format).starts_with(prefix)) return std::string(name);
  }
  return quote(schema.format);
}

std::optional<std::string_view> find_arrow_metadata(const ArrowSchema& schema, std::string_view key) {
  if (schema.metadata == nullptr) return std::nullopt;
  const char* position = schema.metadata;
  const auto take_integer = [&] {
    std::int32_t integer = 0;
    std::memcpy(&integer, position, sizeof(integer));
    position += sizeof(integer);
    return integer;
  };
  const auto take_string = [&] {
    const std::int32_t length = take_integer();
    position += length;
    return std::string_view(position - length, length);
  };
  for (std::int32_t count = take_integer(); count > 0; --count) {
    const std::string_view name = take_string(), value = take_string();
    if (name == key) return value;
  }
  return std::nullopt;
}

}  // namespace hiergraph
