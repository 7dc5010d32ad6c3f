#include "machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ranges>

namespace emulator {
namespace {

// An address is this mark, its block's number from bit 32, and an offset.
constexpr Word kMark = Word{1} << 62;
constexpr Word kWarp = 32;
constexpr std::byte kUnwritten{0xff};

std::string_view latest_kernel = "none";

// Completes the shuffle that this thread waits at, if all the lanes of its mask are there.
bool finish_shuffle(std::span<Thread> threads, const Thread& thread) {
  const std::span<Thread> warp = threads.subspan(thread.index / kWarp * kWarp, kWarp);
  const auto takes_part = [&](const Thread& lane) { return (thread.mask >> lane.index % kWarp & 1) != 0; };
  require(takes_part(thread), "a shuffle whose mask lacks its own lane");
  auto lanes = std::views::filter(warp, takes_part);
  if (!std::ranges::all_of(lanes, [&](const Thread& lane) {
        return lane.state == State::kAtShuffle && lane.mask == thread.mask && lane.place == thread.place;
      }))
    return false;
  for (Thread& lane : lanes) {
    const Thread& source = warp[lane.source];
    require(takes_part(source), "a shuffle from a lane outside its mask");
    lane.received = source.offered;
    lane.state = State::kRunning;
  }
  return true;
}

void finish_barrier(std::span<Thread> threads) {
  Word any = 0;
  for (const Thread& thread : threads) {
    require(thread.state == State::kAtBarrier && thread.place == threads[0].place,
            "a barrier or shuffle that some threads never reach");
    any |= thread.offered;
  }
  for (Thread& thread : threads) {
    thread.received = any;
    thread.state = State::kRunning;
  }
}

void run_block(const Kernel& kernel, Block& block, std::span<Thread> threads, bool backwards) {
  for (Word i = 0; i < threads.size(); ++i) threads[i] = {i, std::move(threads[i].registers)};
  while (true) {
    for (Word i = 0; i < threads.size(); ++i) {
      Thread& thread = threads[backwards ? threads.size() - 1 - i : i];
      if (thread.state == State::kRunning) thread.state = kernel.resume(block, thread);
    }
    if (std::ranges::all_of(threads, [](const Thread& thread) { return thread.state == State::kDone; }))
      return;
    bool shuffled = false;
    for (const Thread& thread : threads)
      shuffled |= thread.state == State::kAtShuffle && finish_shuffle(threads, thread);
    if (!shuffled) finish_barrier(threads);
  }
}

}  // namespace

void require(bool holds, std::string_view fault) {
  if (holds) return;
  std::fprintf(stderr, "emulated GPU: %s; the latest kernel is %s\n", std::string(fault).c_str(),
               std::string(latest_kernel).c_str());
  std::abort();
}

Word GlobalMemory::allocate(std::size_t size) {
  blocks_.emplace_back(size, kUnwritten);
  return kMark | (blocks_.size() - 1) << 32;
}

void GlobalMemory::release(Word address) {
  find(address, 0);
  blocks_[(address ^ kMark) >> 32] = Bytes();
}

std::byte* GlobalMemory::find(Word address, std::size_t size) {
  const Word block = (address ^ kMark) >> 32, offset = static_cast<std::uint32_t>(address);
  require(block < blocks_.size(), "an address that is not the device's");
  require(offset + size <= blocks_[block].size(), "an access beyond its allocation, or after its release");
  return blocks_[block].data() + offset;
}

void run_grid(const std::string& name, Word blocks, Word threads, Bytes parameters, GlobalMemory& memory) {
  static bool backwards = false;
  backwards = !backwards;
  const auto& [kept_name, kernel] = *kernels().find(name);
  latest_kernel = kept_name;
  require(blocks > 0 && threads > 0 && threads % kWarp == 0, "a launch without blocks or whole warps");
  std::vector<Thread> team(threads, {.registers = std::vector<Word>(kernel.register_count)});
  Block block{0, blocks, memory, std::move(parameters), {}};
  for (Word i = 0; i < blocks; ++i) {
    block.index = backwards ? blocks - 1 - i : i;
    block.shared_bytes.assign(kernel.shared_size, kUnwritten);
    run_block(kernel, block, team, backwards);
  }
}

}  // namespace emulator
