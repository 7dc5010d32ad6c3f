#include "core/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace hiergraph {

void discard_pages(std::span<const std::byte> bytes) {
  constexpr std::size_t kMinBytes = 1 << 18;  // fewer are not worth the faults of whoever uses them next
  static const auto kPage = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = const_cast<std::byte*>(bytes.data());
  std::size_t size = bytes.size();
  if (size >= kMinBytes && std::align(kPage, kPage, start, size) != nullptr)
    madvise(start, size / kPage * kPage, MADV_DONTNEED);
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::shared_ptr<const MappedFile> MappedFile::open(const std::string& path, std::size_t min_bytes) {
  std::error_code irregular;
  const std::size_t size = std::filesystem::file_size(path, irregular);
  const int descriptor = irregular || size < min_bytes ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  close(descriptor);
  return std::shared_ptr<const MappedFile>(data == MAP_FAILED ? nullptr : new MappedFile(data, size));
}

MappedFile::~MappedFile() { munmap(data_, size_); }

void MappedFile::release(const char* begin, const char* end) const {
  constexpr std::ptrdiff_t kAround = 2 << 20;  // a fault maps its neighbours, up to a huge page
  char* const start = static_cast<char*>(data_);
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>((begin - start) / kAround - 1, 0) * kAround;
  madvise(start + first, std::min<std::size_t>(end - start + kAround, size_) - first, MADV_DONTNEED);
}

}  // namespace hiergraph
