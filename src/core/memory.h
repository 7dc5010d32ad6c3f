#pragma once

#include <cstddef>
#include <vector>

namespace hiergraph {

// The bytes that this process may use: the machine's memory, or less in a container or under `ulimit -v`.
// The first two are divided among `sharers`.
double memory_limit(int sharers = 1);

// For large blocks that are yet to be touched: first touches then cost a fraction, and so do scattered reads.
void prefer_huge_pages(void* data, std::size_t bytes);

template <class Container>
void reserve_large(Container& items, std::size_t count) {
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(items[0]));
}

template <class Container>
void resize_large(Container& items, std::size_t count) {
  reserve_large(items, count);
  items.resize(count);
}

}  // namespace hiergraph
