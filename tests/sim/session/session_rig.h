// Runs calls in a session, and keeps what it reported.
#pragma once

#include <fmt/format.h>

#include "sim/config/load.h"
#include "sim/session/session.h"
#include "traces/formats/script/script.h"

namespace warpsim::test {

using Calls = std::function<void(Client&)>;

class SessionRig final : SessionListener {
 public:
  explicit SessionRig(const std::vector<std::string>& settings = {}, std::string_view gpu = "v100")
      : config(load_config(gpu, settings)) {}

  TimeSplit run(const Calls& calls) { return session().run(calls).time; }

  // Several clients at once.
  std::vector<ClientOutcome> run(const std::vector<Calls>& clients, const std::vector<double>& percents = {}) {
    std::vector<Caller> workloads(clients.begin(), clients.end());
    std::vector<ClientJob> jobs;
    for (std::size_t index = 0; index < clients.size(); ++index) {
      jobs.push_back({&workloads[index], percents.empty() ? std::nullopt : std::optional(percents[index])});
    }
    return session().run(jobs);
  }

  [[nodiscard]] const Placement& place(std::size_t launch) const { return launches.at(launch).place; }
  [[nodiscard]] bool overlap(std::size_t first, std::size_t second) const {
    return place(first).start_ns < place(second).end_ns && place(second).start_ns < place(first).end_ns;
  }

  Config config;
  SessionOptions options{.engine = {.threads = 1}};
  std::vector<LaunchReport> launches;
  std::vector<CopyReport> copies;
  std::vector<std::string> warnings;

 private:
  struct Caller final : Workload {
    explicit Caller(Calls given) : calls(std::move(given)) {}
    int run(Client& client) override {
      calls(client);
      return 0;
    }
    [[nodiscard]] std::vector<std::filesystem::path> inputs() const override { return {}; }
    Calls calls;
  };

  Session session() {
    launches.clear();
    copies.clear();
    options.listener = this;
    return {config, options};
  }
  void on_launch(const LaunchReport& report) override { launches.push_back(report); }
  void on_copy(const CopyReport& report) override { copies.push_back(report); }
  void on_warning(std::string_view message) override { warnings.emplace_back(message); }
};

inline KernelCommand kernel_of(const std::string& text) {
  return {.shape = formats::kernel_from_text(text)->shape(), .ops = [text] { return formats::kernel_from_text(text); }};
}

// Each block is one warp with a chain of dependent operations. With `alone`, only one block fits on a V100's SM.
inline KernelCommand chain(unsigned blocks = 1, unsigned length = 10000, bool alone = false) {
  return kernel_of(
      fmt::format("kernel chain grid={} block=32 shared={} {{ repeat {} {{ fma.rn.f32 %f1, %f1, %f2, %f4 }} }}", blocks,
                  alone ? 90000 : 0, length));
}

inline double duration_ns(const Placement& place) { return place.end_ns - place.start_ns; }

}  // namespace warpsim::test
