#include "tools/validate/score.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace warpsim::validate {
namespace {

class Mean {
 public:
  void add(std::optional<double> value) {
    sum_ += value.value_or(0);
    count_ += value ? 1 : 0;
  }
  [[nodiscard]] std::optional<double> value() const {
    return count_ == 0 ? std::nullopt : std::optional(sum_ / static_cast<double>(count_));
  }
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  double sum_ = 0;
  std::size_t count_ = 0;
};

std::optional<double> magnitude(std::optional<double> error) {
  return error ? std::optional(std::abs(*error)) : std::nullopt;
}

std::optional<double> cycle_error(const LaunchComparison& launch) {
  return launch.cycles ? launch.cycles->error() : std::nullopt;
}

std::optional<double> correlation_of(const std::vector<Difference>& points) {
  Mean measured, simulated;
  for (const Difference& point : points) {
    measured.add(point.measured);
    simulated.add(point.simulated);
  }
  double both = 0, measured_spread = 0, simulated_spread = 0;
  for (const Difference& point : points) {
    const double x = point.measured - measured.value().value_or(0), y = point.simulated - simulated.value().value_or(0);
    both += x * y;
    measured_spread += x * x;
    simulated_spread += y * y;
  }
  // Any two points lie on a line.
  if (points.size() < 3 || measured_spread == 0 || simulated_spread == 0) return std::nullopt;
  return both / std::sqrt(measured_spread * simulated_spread);
}

CounterScore counter_score(const std::string& name, const std::vector<WorkloadComparison>& workloads) {
  CounterScore score{name};
  Mean overall;
  std::vector<double> errors;
  for (const WorkloadComparison& workload : workloads) {
    Mean within;
    for (const LaunchComparison& launch : workload.launches) {
      const Difference* counter = launch.counter(name);
      if (counter == nullptr) continue;
      score.measured += counter->measured;
      score.simulated += counter->simulated;
      if (counter->measured == 0) continue;
      const double error = counter->error().value_or(0);
      within.add(std::abs(error));
      errors.push_back(std::abs(error));
      if (errors.size() == 1 || std::abs(error) > std::abs(score.worst.error))
        score.worst = {&workload, &launch, error};
    }
    overall.add(within.value());
  }
  std::ranges::sort(errors);
  score.launches = errors.size();
  score.mean_error = overall.value().value_or(0);
  if (!errors.empty()) score.median_error = (errors[errors.size() / 2] + errors[(errors.size() - 1) / 2]) / 2;
  return score;
}

}  // namespace

std::optional<double> error_of(const WorkloadComparison& workload) {
  if (workload.reference.empty()) return std::nullopt;
  if (!workload.failure.empty() || workload.launches.empty()) return 1;
  Mean mean;
  for (const LaunchComparison& launch : workload.launches) mean.add(magnitude(cycle_error(launch)));
  return mean.value();
}

std::size_t Score::within(double limit) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(timed, [&](const LaunchPlace& place) { return std::abs(place.error) <= limit; }));
}

Score score_of(const std::vector<WorkloadComparison>& workloads) {
  Score score;
  Mean error, bias;
  std::vector<Difference> points;
  for (const WorkloadComparison& workload : workloads) {
    error.add(error_of(workload));
    score.matched += workload.launches.size();
    Mean signed_error;
    for (const LaunchComparison& launch : workload.launches) {
      if (!launch.cycles) continue;
      signed_error.add(cycle_error(launch));
      points.push_back(*launch.cycles);
      score.timed.push_back({&workload, &launch, cycle_error(launch).value_or(0)});
    }
    bias.add(signed_error.value());
  }
  std::ranges::stable_sort(score.timed, std::greater(), [](const LaunchPlace& place) { return std::abs(place.error); });
  score.error = error.value();
  score.bias = bias.value();
  score.workloads = error.count();
  score.correlation = correlation_of(points);
  return score;
}

std::vector<CounterScore> counter_scores(const std::vector<WorkloadComparison>& workloads) {
  std::map<std::string, bool> counted;  // whether either side ever counts anything
  for (const WorkloadComparison& workload : workloads) {
    for (const LaunchComparison& launch : workload.launches) {
      for (const Difference& counter : launch.counters) {
        counted[counter.name] |= !counter.is_stall() && (counter.measured != 0 || counter.simulated != 0);
      }
    }
  }
  std::vector<CounterScore> scores;
  for (const auto& [name, any] : counted) {
    if (any) scores.push_back(counter_score(name, workloads));
  }
  return scores;
}

std::vector<Difference> stall_shares(const LaunchComparison& launch) {
  std::vector<Difference> shares;
  Difference total;
  for (const Difference& counter : launch.counters) {
    if (!counter.is_stall()) continue;
    shares.push_back(counter);
    total.measured += counter.measured;
    total.simulated += counter.simulated;
  }
  if (total.measured == 0 || total.simulated == 0) return {};
  for (Difference& share : shares) {
    share.measured /= total.measured;
    share.simulated /= total.simulated;
  }
  return shares;
}

std::vector<StallScore> stall_scores(const std::vector<WorkloadComparison>& workloads) {
  struct Means {
    Mean measured, simulated, gap;
  };
  std::map<std::string, Means> overall;
  for (const WorkloadComparison& workload : workloads) {
    std::map<std::string, Means> within;
    for (const LaunchComparison& launch : workload.launches) {
      for (const Difference& share : stall_shares(launch)) {
        within[share.name].measured.add(share.measured);
        within[share.name].simulated.add(share.simulated);
        within[share.name].gap.add(std::abs(share.simulated - share.measured));
      }
    }
    for (const auto& [name, means] : within) {
      for (const auto side : {&Means::measured, &Means::simulated, &Means::gap}) {
        (overall[name].*side).add((means.*side).value());
      }
    }
  }
  std::vector<StallScore> scores;
  scores.reserve(overall.size());
  for (const auto& [name, means] : overall) {
    scores.push_back(
        {name, means.measured.value().value_or(0), means.simulated.value().value_or(0), means.gap.value().value_or(0)});
  }
  std::ranges::stable_sort(scores, std::greater(), &StallScore::measured);
  return scores;
}

}  // namespace warpsim::validate
