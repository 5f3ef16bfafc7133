// The two fits that calibration needs, with Eigen kept out of the headers.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace warpsim::calibrate {

// Of the least-squares line through the points; nothing with fewer than two.
std::optional<double> slope_of(const std::map<double, double>& points);

// The x >= 0 that brings rows * x closest to `targets` (Lawson and Hanson's method). A column of zeros gets 0.
std::vector<double> nonnegative_least_squares(const std::vector<std::vector<double>>& rows,
                                              const std::vector<double>& targets);

}  // namespace warpsim::calibrate
