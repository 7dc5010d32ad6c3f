// The kernels that only UHGR uses.

#include "kernels/reference/reference.h"

namespace hiergraph::kernels::reference {
namespace {

double inverse_deviation(ConstView moments, Index c) {
  return 1 / std::sqrt(double{moments[1][c]} + kVarianceFloor);
}

double row_sum(ConstView x, Index r) {
  return sum(0, x.columns, [&](Index c) { return x[r][c]; });
}

}  // namespace

void run(const Activation& k) {
  store(k.out, {}, [&](Index r, Index c) {
    const double x = k.x[r][c];
    return !k.slope ? sigmoid(x) : x > 0 ? x : k.slope[0][0] * x;
  });
}

void run(const ActivationBackward& k) {
  store(k.slope_gradient, [&](Index, Index) {
    return sum(0, k.x.size(), [&](Index i) { return k.gradient.data[i] * std::min(k.x.data[i], 0.0F); });
  });
  store(k.gradient, {}, [&](Index r, Index c) {
    const double x = k.x[r][c];
    return k.gradient[r][c] * (!k.slope ? sigmoid(x) * sigmoid(-x) : x > 0 ? 1 : k.slope[0][0]);
  });
}

void run(const Softmax& k) {
  double shift = 0;
  store(k.out, {}, [&](Index r, Index c) {
    if (c == 0) shift = k.x[r][0] - log_softmax(k.x.row(r), 0);
    return std::exp(k.x[r][c] - shift);
  });
}

void run(const SoftmaxBackward& k) {
  double mean = 0;
  store(k.gradient, {}, [&](Index r, Index c) {
    if (c == 0) mean = dot(k.gradient.row(r), k.probabilities.row(r));
    return k.probabilities[r][c] * (k.gradient[r][c] - mean);
  });
}

void run(const ColumnMoments& k) {
  store(k.out, {}, [&](Index moment, Index c) {
    const auto term = [&](Index r) { return moment == 0 ? k.x[r][c] : std::pow(k.x[r][c] - k.out[0][c], 2); };
    return sum(0, k.x.rows, term) / static_cast<double>(std::max<Index>(k.x.rows, 1));
  });
}

void run(const BatchNorm& k) {
  store(k.out, {}, [&](Index r, Index c) {
    return k.affine[0][c] * (k.x[r][c] - k.moments[0][c]) * inverse_deviation(k.moments, c) + k.affine[1][c];
  });
}

void run(const BatchNormBackward& k) {
  const auto standard = [&](Index r, Index c) {
    return (k.x[r][c] - k.moments[0][c]) * inverse_deviation(k.moments, c);
  };
  const auto along = [&](Index row, Index c) {
    return sum(0, k.x.rows, [&](Index r) { return k.gradient[r][c] * (row == 0 ? standard(r, c) : 1); });
  };
  store(k.affine_gradient, along);
  for (Index c = 0; c < k.x.columns; ++c) {
    const auto count = static_cast<double>(k.x.rows);
    const double of_gain = along(0, c) / count, of_shift = along(1, c) / count;
    for (Index r = 0; r < k.x.rows; ++r) {
      k.gradient[r][c] = static_cast<float>(k.affine[0][c] * inverse_deviation(k.moments, c) *
                                            (k.gradient[r][c] - of_shift - standard(r, c) * of_gain));
    }
  }
}

void run(const ColumnMax& k) {
  store(k.out, {}, [&](Index block, Index c) {
    const Index begin = k.blocks.begin(block), end = k.blocks.end(block, k.x.rows);
    float top = begin < end ? k.x[begin][c] : 0;
    for (Index r = begin; r < end; ++r) top = std::max(top, k.x[r][c]);
    return top;
  });
}

void run(const ColumnMaxBackward& k) {
  store(k.x_gradient, [&](Index r, Index c) {
    const Index block = k.blocks.holding(r);
    const auto is_top = [&](Index row) { return k.x[row][c] == k.maxima[block][c] ? 1 : 0; };
    return is_top(r) == 0
               ? 0
               : k.gradient[block][c] / sum(k.blocks.begin(block), k.blocks.end(block, k.x.rows), is_top);
  });
}

void run(const NormalizeAdjacency& k) {
  const Index size = k.x.columns;
  store(k.scales, {}, [&](Index m, Index i) { return 1 / std::sqrt(row_sum(k.x, m * size + i) + 1); });
  store(k.out, {}, [&](Index r, Index c) {
    return k.scales[r / size][r % size] * (k.x[r][c] + (r % size == c ? 1.0 : 0.0)) * k.scales[r / size][c];
  });
}

void run(const NormalizeAdjacencyBackward& k) {
  const Index size = k.gradient.columns;
  store(k.scratch, {}, [&](Index m, Index i) {
    const auto term = [&](Index r, Index c) {
      return k.gradient[m * size + r][c] * k.normalized[m * size + r][c];
    };
    return sum(0, size, [&](Index j) { return term(i, j) + term(j, i); });
  });
  store(k.gradient, {}, [&](Index r, Index c) {
    const float own = k.scales[r / size][r % size];
    return own * (k.gradient[r][c] * k.scales[r / size][c] - own * k.scratch[r / size][r % size] / 2);
  });
}

void run(const ModularityLoss& k) {
  const Index size = k.x.columns;
  double loss = 0, weight = 0, share = 0;
  store(k.gradient, {}, [&](Index r, Index c) {
    if (c == 0 && r % size == 0) weight = sum(r, r + size, [&](Index i) { return row_sum(k.x, i); });
    if (weight <= 0) return 0.0;
    if (c == 0) {
      share = row_sum(k.x, r) / weight;
      loss += k.resolution * share * share - k.x[r][r % size] / weight;
    }
    return k.scale * (2 * k.resolution * share - (r % size == c ? 1 : 0)) / weight;
  });
  store(k.total, {}, [&](Index, Index) { return k.scale * loss; });
}

}  // namespace hiergraph::kernels::reference
