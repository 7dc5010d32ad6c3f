#pragma once

#include <barrier>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "core/parallel.h"
#include "core/ranks.h"

namespace hiergraph::test {

// Ranks that are threads of one process.
class ThreadRanks : public Ranks {
 public:
  // Calls `job` once for each rank, side by side.
  static void run(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& job) {
    Post post{std::barrier(count), std::vector<std::vector<std::string>>(count)};
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int rank = 0; rank < count; ++rank)
      threads.emplace_back(
          [&, rank] { with_threads(1, [&] { job(std::make_shared<ThreadRanks>(post, rank)); }); });
  }

  struct Post {
    std::barrier<> meeting;
    std::vector<std::vector<std::string>> sent;
  };

  ThreadRanks(Post& post, int rank) : post_(post), rank_(rank) {}

  int count() const override { return static_cast<int>(post_.sent.size()); }
  int own() const override { return rank_; }

  void sum(std::span<float> values) override {
    const std::vector<std::string> all = exchange(std::vector(count(), to_message<float>(values)));
    std::ranges::fill(values, 0.0F);
    for (const std::string& message : all)
      std::ranges::transform(values, from_message<float>(message), values.begin(), std::plus());
  }

  std::vector<std::string> exchange(std::vector<std::string> messages) override {
    post_.sent[rank_] = messages;
    post_.meeting.arrive_and_wait();
    for (int rank = 0; rank < count(); ++rank) messages[rank] = post_.sent[rank][rank_];
    post_.meeting.arrive_and_wait();
    return messages;
  }

 private:
  Post& post_;
  int rank_;
};

}  // namespace hiergraph::test
