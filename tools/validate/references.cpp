#include "tools/validate/references.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/device/limits.h"
#include "tools/validate/profile/tables.h"
#include "traces/base/text_file.h"

namespace warpsim::validate {
namespace {

// A card under load drops its clock by about a tenth; a profiler that locks it to the base clock drops it by more.
constexpr double kClockTolerance = 0.15;

// "v100" for "Tesla V100-SXM2-16GB", and "3090" for "NVIDIA GeForce RTX 3090": the first word with a digit.
std::string model_of(std::string_view product) {
  const std::size_t digit = product.find_first_of("0123456789");
  if (digit == std::string_view::npos) return "";
  const std::size_t start = product.find_last_of(" -", digit) + 1;
  return folded(product.substr(start, product.find_first_of(" -", digit) - start));
}

std::optional<double> highest_mhz(const Profile& profile) {
  std::optional<double> highest;
  for (const MeasuredLaunch& launch : profile.launches)
    highest = std::max(highest, find_metric(launch.metrics, kClockMetric));
  return highest ? std::optional(*highest / 1e6) : std::nullopt;
}

}  // namespace

std::string workload_name(const std::filesystem::path& workload) {
  std::filesystem::path path = std::filesystem::absolute(workload).lexically_normal();
  if (!path.has_filename() || path.stem().string().starts_with("kernelslist")) path = path.parent_path();
  for (const std::string_view packed : {".xz", ".zst", ".gz", ".tar"}) {
    if (path.extension() == packed) path.replace_extension();
  }
  return path.stem();
}

std::optional<std::filesystem::path> find_reference(const std::filesystem::path& against, const std::string& name) {
  std::error_code error;
  if (!std::filesystem::exists(against, error)) {
    throw InputError(
        fmt::format("{}: no such file or folder; --against takes a profiler's CSV export, or a folder of "
                    "them named after the workloads",
                    against.string()));
  }
  if (!std::filesystem::is_directory(against, error)) return against;
  const std::string wanted = name + ".csv";
  if (std::filesystem::exists(against / wanted, error)) return against / wanted;
  for (const auto& entry : std::filesystem::directory_iterator(against, error)) {
    if (lower_case(entry.path().filename().string()) == lower_case(wanted)) return entry.path();
  }
  return std::nullopt;
}

std::string card_mismatch(const Profile& profile, const Config& config) {
  const DeviceLimits limits(config);
  if (profile.architecture != 0 && profile.architecture != limits.architecture) {
    return fmt::format("measured on a card of compute capability {}.{}, but {} is {}.{}; choose the card with --gpu",
                       profile.architecture / 10, profile.architecture % 10, config.name, limits.architecture / 10,
                       limits.architecture % 10);
  }
  if (!profile.device.empty() && model_of(profile.device) != model_of(limits.product_name)) {
    return fmt::format("measured on a {}, but {} is a {}; choose the card with --gpu", profile.device, config.name,
                       limits.product_name);
  }
  const std::optional<double> mhz = highest_mhz(profile);
  if (mhz && std::abs(*mhz / limits.clock_mhz - 1) > kClockTolerance) {
    return fmt::format(
        "measured at {0:.0f} MHz, but {1} runs at {2:.0f}; profile with --clock-control none, or add "
        "--set sm.clock_mhz={0:.0f}",
        *mhz, config.name, limits.clock_mhz);
  }
  return "";
}

}  // namespace warpsim::validate
