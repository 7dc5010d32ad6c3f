#include "autograd/lbfgs.h"

#include <LBFGS.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "hiergraph/error.h"

namespace hiergraph {

void minimize(const SmoothFunction& function, std::vector<float>& x) {
  LBFGSpp::LBFGSParam<float> settings;
  settings.epsilon = 1e-6F;
  settings.epsilon_rel = 0;
  settings.past = 4;
  settings.delta = 1e-4F;
  settings.max_iterations = 200;
  settings.linesearch = LBFGSpp::LBFGS_LINESEARCH_BACKTRACKING_WOLFE;

  Eigen::VectorXf point = Eigen::Map<Eigen::VectorXf>(x.data(), std::ssize(x));
  double lowest = std::numeric_limits<double>::infinity();
  const auto keep_best = [&, size = x.size()](const Eigen::VectorXf& at, Eigen::VectorXf& gradient) {
    const double value = function({at.data(), size}, {gradient.data(), size});
    if (value < lowest) std::copy_n(at.data(), size, x.begin());
    lowest = std::min(lowest, value);
    return static_cast<float>(value);
  };
  // The line search throws these two once rounding hides any further descent.
  try {
    float value = 0;
    LBFGSpp::LBFGSSolver<float>(settings).minimize(keep_best, point, value);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error&) {  // expected
  } catch (const std::logic_error&) {    // expected
  }
}

}  // namespace hiergraph
