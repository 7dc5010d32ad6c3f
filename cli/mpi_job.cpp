// An error within MPI ends the job, by MPI's default, so no call's result is checked.

#include <fmt/core.h>
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

#include "hiergraph/error.h"
#include "job.h"

namespace hiergraph::cli {
namespace {

// Calls `visit(first, count)` on pieces whose counts fit MPI's int, in bytes too.
template <class T, class Visit>
void for_each_piece(std::span<T> values, const Visit& visit) {
  constexpr std::size_t kPiece = (std::size_t{1} << 30) / sizeof(T);
  for (std::size_t at = 0; at < values.size(); at += kPiece)
    visit(values.data() + at, static_cast<int>(std::min(kPiece, values.size() - at)));
}

// The cores that this process is bound to, divided among the ranks that may use any of them.
int share_of_cores(MPI_Comm machine, int ranks) {
  cpu_set_t own{};
  const bool known = sched_getaffinity(0, sizeof(own), &own) == 0;
  std::vector<cpu_set_t> all(ranks);
  MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, machine);
  if (!known) return std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / ranks);
  int sharing = 0;
  for (cpu_set_t& other : all) {
    CPU_AND(&other, &other, &own);
    sharing += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  return std::max(1, CPU_COUNT(&own) / sharing);
}

class MpiJob : public Job {
 public:
  explicit MpiJob(const Launch& launch) {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    if (count_ != launch.count) {
      throw InputError(fmt::format(
          "{} is {}, but MPI counts {}; use the mpirun of the MPI that hiergraph was built with, or unset "
          "the variable to run each process on its own",
          launch.variable, launch.count, count_));
    }
    if (threading < MPI_THREAD_SERIALIZED)
      throw InputError("this MPI takes calls from one thread only; build with one that supports threads");
    MPI_Comm_dup(MPI_COMM_WORLD, &ending_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &on_this_machine_);
    threads_ = limit_to_cpu_quota(share_of_cores(machine, on_this_machine_), on_this_machine_);
    MPI_Comm_free(&machine);
  }

  int count() const override { return count_; }
  int own() const override { return own_; }
  int on_this_machine() const override { return on_this_machine_; }
  int threads() const override { return threads_; }

  void sum(std::span<float> values) override {
    for_each_piece(values, [](float* first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, first, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  // Not MPI_Alltoallv, whose offsets are ints, and which would need the messages copied into one buffer.
  std::vector<std::string> exchange(std::vector<std::string> messages) override {
    std::vector<std::uint64_t> sizes(count_);
    for (int rank = 0; rank < count_; ++rank) sizes[rank] = messages.at(rank).size();
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    std::vector<std::string> received(count_);
    received[own_].swap(messages[own_]);
    for (int rank = 0; rank < count_; ++rank) received[rank].resize(sizes[rank]);
    std::vector<MPI_Request> requests;
    for (int shift = 1; shift < count_; ++shift) {
      const int from = (own_ + count_ - shift) % count_, to = (own_ + shift) % count_;
      for_each_piece(std::span(received[from]), [&](char* first, int count) {
        MPI_Irecv(first, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &requests.emplace_back());
      });
      for_each_piece(std::span(messages[to]), [&](char* first, int count) {
        MPI_Isend(first, count, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests.emplace_back());
      });
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    return received;
  }

  // A rank that failed waits a moment for the others, so that an error which all have is printed once.
  int finish(int status, const std::string& error) override {
    using namespace std::chrono_literals;
    const std::uint64_t own = status == 0 ? 0 : std::hash<std::string>()(error) | 1;
    const std::string named = fmt::format("rank {}: {}", own_, error);
    std::vector<std::uint64_t> all(count_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, ending_, &request);
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
      if (status != 0 && std::chrono::steady_clock::now() > deadline)
        MPI_Abort(MPI_COMM_WORLD, Job::finish(status, named));
      std::this_thread::sleep_for(1ms);
    }
    if (std::ranges::find(all, own) == all.begin() + own_)
      Job::finish(status, std::ranges::count(all, own) == count_ ? error : named);
    MPI_Finalize();
    return status;
  }

 private:
  int count_ = 1, own_ = 0, on_this_machine_ = 1, threads_ = 0;
  MPI_Comm ending_ = MPI_COMM_NULL;  // apart, since the others may be in any call when one rank fails
};

}  // namespace

std::shared_ptr<Job> join_job(const Launch& launch) { return std::make_shared<MpiJob>(launch); }

}  // namespace hiergraph::cli
