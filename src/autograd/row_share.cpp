#include "autograd/row_share.h"

#include <algorithm>
#include <utility>

#include "core/pages.h"
#include "core/parallel.h"
#include "core/prefetch.h"

namespace hiergraph::nn {
namespace {

constexpr Index kRowsInTask = 1024, kAhead = 12;

// Calls `copy(i)` for each i below `count`.
template <class Copy>
void copy_rows(Index count, const Copy& copy) {
  parallel_ranges(count, kRowsInTask, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) copy(i);
  });
}

}  // namespace

RowShare::RowShare(Ranks& ranks, Index rows, Index columns)
    : ranks_(ranks),
      rows_(rows),
      first_(first_owned_row(rows, ranks.own(), ranks.count())),
      own_(first_owned_row(rows, ranks.own() + 1, ranks.count()) - first_, columns) {}

void RowShare::write(std::span<const NodeId> rows, ConstView values) {
  copy_rows(values.rows, [&](Index i) { std::ranges::copy(values.row(i), own_[rows[i] - first_]); });
}

Matrix RowShare::read(std::span<const NodeId> rows) const {
  Matrix values(std::ssize(rows), own_.columns());
  const Index lines = own_.view().stride() / kRowPadding;
  copy_rows(values.rows(), [&](Index i) {
    prefetch(own_[rows[std::min(i + kAhead, values.rows() - 1)] - first_], lines);
    std::ranges::copy(own_.row(rows[i] - first_), values[i]);
  });
  return values;
}

void RowShare::discard_before(NodeId row) {
  constexpr Index kLeastFloats = 1 << 20;
  const Index floats = (row - first_ - discarded_) * own_.view().stride();
  if (floats >= kLeastFloats) discard_pages(own_[std::exchange(discarded_, row - first_)], floats);
}

Matrix RowShare::fetch(std::span<const NodeId> rows) const {
  if (ranks_.count() == 1) return read(rows);
  const std::size_t row_bytes = own_.view().stride() * sizeof(float);
  std::vector<std::vector<NodeId>> places(ranks_.count());
  std::vector<std::string> messages(ranks_.count());
  std::vector<NodeId> own(rows.begin(), rows.end());
  for (NodeId i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] >= first_ && rows[i] < first_ + own_.rows()) continue;
    const Index owner = owner_of(rows[i], rows_, ranks_.count());
    places[owner].push_back(i);
    messages[owner].append(reinterpret_cast<const char*>(&rows[i]), sizeof(NodeId));
    own[i] = static_cast<NodeId>(first_);  // to be overwritten
  }
  Matrix values = own_.rows() > 0 ? read(own) : Matrix(std::ssize(rows), own_.columns());
  messages = ranks_.exchange(std::move(messages));
  for (std::string& message : messages) {
    const Matrix asked = read(from_message<NodeId>(message));
    message = to_message(std::span(asked[0], asked[asked.rows()]));
  }
  messages = ranks_.exchange(std::move(messages));
  for (int owner = 0; owner < ranks_.count(); ++owner) {
    copy_rows(std::ssize(places[owner]), [&](Index i) {
      std::memcpy(values[places[owner][i]], &messages[owner][i * row_bytes], row_bytes);
    });
  }
  return values;
}

void publish(Ranks& ranks, std::span<const NodeId> rows, ConstView values, View whole) {
  const auto to_all = [&](const std::string& message) {
    return ranks.exchange(std::vector(ranks.count(), message));
  };
  const std::vector<std::string> places = to_all(to_message(rows));
  const std::vector<std::string> contents = to_all(to_message(std::span(values.data, values.size())));
  const std::size_t row_bytes = whole.stride() * sizeof(float);
  for (int rank = 0; rank < ranks.count(); ++rank) {
    const std::vector<NodeId> to = from_message<NodeId>(places[rank]);
    copy_rows(std::ssize(to),
              [&](Index i) { std::memcpy(whole[to[i]], &contents[rank][i * row_bytes], row_bytes); });
  }
}

}  // namespace hiergraph::nn
