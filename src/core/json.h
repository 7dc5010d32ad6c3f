#pragma once

#include <nlohmann/json.hpp>

#include "core/escape.h"

namespace hiergraph {

template <class T, class = void>
struct JsonSerializer : nlohmann::adl_serializer<T> {};

// nlohmann would cast a fraction to an integer, which is undefined where it does not fit. This throws.
template <class T>
struct JsonSerializer<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>>
    : nlohmann::adl_serializer<T> {
  static void from_json(const auto& json, T& value) {
    value = json.is_number_unsigned() ? static_cast<T>(json.template get_ref<const std::uint64_t&>())
                                      : static_cast<T>(json.template get_ref<const std::int64_t&>());
  }
};

using Json = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, std::int64_t,
                                  std::uint64_t, double, std::allocator, JsonSerializer>;

// File names need not be UTF-8.
inline std::string to_text(const Json& json) {
  return escape_json_control_characters(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace hiergraph
