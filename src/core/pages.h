#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// Ways to keep the resident set small.
namespace hiergraph {

// Gives back the memory of items that will not be read again. It stays allocated, with undefined contents.
void discard_pages(std::span<const std::byte> bytes);

template <class T>
void discard_pages(const T* items, std::size_t count) {
  discard_pages(std::as_bytes(std::span(items, count)));
}

// Gives back what was freed, which the allocator would keep.
void trim_heap();

// A file that is mapped read-only. It must not change meanwhile.
class MappedFile {
 public:
  // Null unless it is a regular file of `min_bytes` or more that can be mapped.
  static std::shared_ptr<const MappedFile> open(const std::string& path, std::size_t min_bytes);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

  // Takes these bytes out of the resident set, with any that reading them brought in; a read brings them
  // back. Other threads may read meanwhile.
  void release(const char* begin, const char* end) const;

 private:
  MappedFile(void* data, std::size_t size) : data_(data), size_(size) {}

  void* data_;
  std::size_t size_;
};

}  // namespace hiergraph
