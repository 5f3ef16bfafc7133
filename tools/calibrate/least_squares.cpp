#include "tools/calibrate/least_squares.h"

#include <Eigen/QR>

namespace warpsim::calibrate {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd solve(const MatrixXd& matrix, const VectorXd& targets) { return matrix.colPivHouseholderQr().solve(targets); }

// Moves `x` to the best fit over the columns where `free` is 1, pinning at 0 those that would turn negative.
void descend(const MatrixXd& matrix, const VectorXd& targets, VectorXd& free, VectorXd& x) {
  while (free.sum() > 0) {
    const VectorXd best = solve(matrix * free.asDiagonal(), targets).cwiseProduct(free);
    double reach = 1;
    Index blocking = -1;
    for (Index column = 0; column < best.size(); ++column) {
      if (best[column] >= 0 || x[column] / (x[column] - best[column]) >= reach) continue;
      reach = x[column] / (x[column] - best[column]);
      blocking = column;
    }
    x += reach * (best - x);
    if (blocking < 0) return;
    x[blocking] = free[blocking] = 0;
  }
}

}  // namespace

std::optional<double> slope_of(const std::map<double, double>& points) {
  if (points.size() < 2) return std::nullopt;
  const double span = points.rbegin()->first - points.begin()->first;
  MatrixXd matrix(points.size(), 2);
  VectorXd targets(points.size());
  Index row = 0;
  for (const auto& [x, y] : points) {
    matrix(row, 0) = (x - points.begin()->first) / span;
    matrix(row, 1) = 1;
    targets[row++] = y;
  }
  return solve(matrix, targets)[0] / span;
}

std::vector<double> nonnegative_least_squares(const std::vector<std::vector<double>>& rows,
                                              const std::vector<double>& targets) {
  if (rows.empty()) return {};
  const auto height = static_cast<Index>(rows.size()), width = static_cast<Index>(rows.front().size());
  MatrixXd matrix(height, width);
  for (Index row = 0; row < height; ++row) {
    matrix.row(row) = VectorXd::Map(rows[static_cast<std::size_t>(row)].data(), width);
  }
  const VectorXd wanted = VectorXd::Map(targets.data(), height);
  // Counts differ by many powers of ten, so the columns are brought to one length.
  const VectorXd lengths = matrix.colwise().norm().cwiseMax(1e-300);
  matrix = matrix * lengths.cwiseInverse().asDiagonal();

  VectorXd x = VectorXd::Zero(width);
  VectorXd free = x;
  for (Index step = 0; step < 10 * width; ++step) {
    const VectorXd misses = wanted - matrix.lazyProduct(x);
    const VectorXd gains = matrix.transpose().lazyProduct(misses).array() * (1 - free.array());
    Index steepest = 0;
    if (gains.maxCoeff(&steepest) <= 1e-10 * wanted.norm()) break;
    free[steepest] = 1;
    descend(matrix, wanted, free, x);
  }
  x = x.cwiseQuotient(lengths).cwiseMax(0);
  return {x.begin(), x.end()};
}

}  // namespace warpsim::calibrate
