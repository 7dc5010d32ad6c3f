#include "io/files.h"

#include <iconv.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/error.h"
#include "core/memory.h"
#include "core/memory_budget.h"
#include "core/pages.h"
#include "core/text.h"

namespace hiergraph {
namespace {

constexpr std::size_t kBlock = 1 << 16, kMinMappedParquetBytes = 1 << 20;

// Lets `read(buffer, size)`, which returns what it filled, append to `bytes` until it has no more.
template <class Read>
void read_all(std::string& bytes, Read read) {
  std::vector<char> block(kBlock);
  while (const std::size_t size = read(block.data(), block.size())) bytes.append(block.data(), size);
}

Index line_at(std::string_view text, std::size_t offset) { return 1 + count_lines(text.substr(0, offset)); }

}  // namespace

bool is_litter(const std::string& path) {
  return std::filesystem::path(path).filename().string().starts_with('.') || path.contains("__MACOSX");
}

File read_file(const std::string& path) {
  const bool piped = path == "-";
  File file{piped ? "standard input" : path, {}};
  if (path.ends_with(".parquet")) file.mapping = MappedFile::open(path, kMinMappedParquetBytes);
  if (file.mapping) return file;
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(piped ? nullptr : std::fopen(path.c_str(), "rb"),
                                                     std::fclose);
  FILE* stream = piped ? stdin : opened.get();
  if (stream != nullptr) {
    std::error_code no_size;
    if (const auto size = std::filesystem::file_size(path, no_size); !no_size) {
      check_memory("holding " + path, static_cast<double>(size), {}, "use a machine with more");
      reserve_large(file.bytes, size);
    }
    read_all(file.bytes, [&](char* buffer, std::size_t size) { return std::fread(buffer, 1, size, stream); });
  }
  if (stream == nullptr || std::ferror(stream) != 0) {
    refuse("cannot read {}: {}; check the path", file.name, std::generic_category().message(errno));
  }
  return file;
}

void decode_text(File& file, const std::string& encoding) {
  if (!encoding.empty()) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
      refuse("--encoding {} is not known; 'iconv -l' lists the names", quote(encoding));
    const std::unique_ptr<void, decltype(&iconv_close)> closer(converter, iconv_close);
    std::string text;
    char* in = file.bytes.data();
    std::size_t left = file.bytes.size();
    read_all(text, [&](char* buffer, std::size_t size) {
      std::size_t room = size;
      iconv(converter, &in, &left, &buffer, &room);
      return size - room;
    });
    if (left > 0)
      refuse("{}, line {}: this is not {} text; pass the right --encoding", file.name,
             line_at(text, text.size()), encoding);
    file.bytes = std::move(text);
  }
  if (const std::size_t invalid = find_invalid_utf8(file.bytes); invalid != std::string::npos) {
    refuse(
        "{}, line {}: this is not UTF-8 text; save the table as CSV in UTF-8, or name its encoding, as in "
        "--encoding windows-1252 or --encoding utf-16",
        file.name, line_at(file.bytes, invalid));
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (file.bytes.starts_with(kByteOrderMark)) file.bytes.erase(0, kByteOrderMark.size());
}

}  // namespace hiergraph
