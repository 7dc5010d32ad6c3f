#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A GPU on the host, which runs one thread at a time and stops the program at a misuse.
namespace emulator {

using Word = std::uint64_t;
using Bytes = std::vector<std::byte>;

// Prints the fault, with the latest kernel's name, and aborts.
void require(bool holds, std::string_view fault);

// Addresses are no use to the host, nor the host's here. New memory reads as NaN.
class GlobalMemory {
 public:
  Word allocate(std::size_t size);
  void release(Word address);
  std::byte* find(Word address, std::size_t size);

 private:
  std::vector<Bytes> blocks_;
};

enum class State { kRunning, kAtBarrier, kAtShuffle, kDone };

struct Thread {
  Word index = 0;
  std::vector<Word> registers;
  State state = State::kRunning;
  int place = 0;  // the barrier or shuffle that it waits at, from 1
  Word offered = 0, received = 0;
  std::uint32_t source = 0, mask = 0;  // of a shuffle: the lane that it reads, and those that take part
};

struct Block {
  Word index, count;
  GlobalMemory& global_bytes;
  Bytes param_bytes, shared_bytes;
};

struct Kernel {
  struct Parameter {
    std::size_t offset, size;
  };

  std::vector<Parameter> parameters;
  std::size_t shared_size, register_count;
  State (*resume)(Block& block, Thread& thread);  // until it waits or is done
};

// By mangled name. translate.py writes it.
const std::map<std::string, Kernel>& kernels();

// Every other launch takes the blocks and threads last to first, so that a race changes the result.
void run_grid(const std::string& name, Word blocks, Word threads, Bytes parameters, GlobalMemory& memory);

}  // namespace emulator
