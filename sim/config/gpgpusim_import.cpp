#include "sim/config/gpgpusim_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "sim/config/gpgpusim_options.h"
#include "sim/config/load.h"
#include "sim/config/values.h"
#include "traces/base/error.h"
#include "traces/base/number.h"

namespace warpsim {
namespace {

std::string_view nearest_preset(double architecture) {
  constexpr auto kFirstArchitectures = std::to_array<std::pair<double, std::string_view>>(
      {{90, "h100"}, {89, "rtx4090"}, {86, "rtx3090"}, {80, "a100"}, {75, "t4"}, {70, "v100"}});
  for (const auto& [first, preset] : kFirstArchitectures) {
    if (architecture >= first) return preset;
  }
  return std::isnan(architecture) ? "v100" : "p100";
}

class Import {
 public:
  explicit Import(const GpgpusimOptions& options) : options_(options) {
    double architecture = 10 * number("gpgpu_compute_capability_major") + number("gpgpu_compute_capability_minor");
    if (std::isnan(architecture)) architecture = number("gpgpu_ptx_force_max_capability");
    base_ = nearest_preset(architecture);
    carry("gpu.architecture", architecture);
    carry_sm();
    carry_pipes();
    carry_l1();
    carry_l2();
    carry_dram();
    keep_what_loads();
  }

  [[nodiscard]] std::string toml() const {
    std::string text =
        fmt::format("# Imported from GPGPU-Sim. What is not set here is the base's.\nbase = \"{}\"\n\n", base_);
    std::set<std::string> carried;
    for (const Carried& one : kept_) {
      const bool is_plain =
          number_from<double>(one.value) && !std::holds_alternative<std::string>(param_named(one.key).fallback);
      text += fmt::format("{0} = {1}{2}{1}  # -{3}\n", one.key, is_plain ? "" : "\"", one.value,
                          fmt::join(one.sources, " -"));
      carried.insert(one.sources.begin(), one.sources.end());
    }
    text += "\n# Not carried over:\n";
    for (const Carried& one : waiting_)
      text += fmt::format("#   {} = {}, which does not fit the rest\n", one.key, one.value);
    for (const std::string& name : options_.names()) {
      if (!carried.contains(name)) text += fmt::format("#   -{}\n", name);
    }
    return text;
  }

 private:
  struct Carried {
    std::string key, value;
    std::set<std::string> sources;
  };

  // These note the option as a source of the next value that is carried.
  const std::string& note(const std::string& name) {
    if (options_.text(name)) sources_.insert(name);
    return name;
  }
  double number(const std::string& name, std::size_t field = 0) { return options_.number(note(name), field); }
  double number_or_one(const std::string& name) { return options_.text(name) ? number(name) : 1; }

  void carry(const std::string& key, const std::string& value) {
    if (!value.empty()) waiting_.push_back({key, value, sources_});
    sources_.clear();
  }
  void carry(const std::string& key, double value) {
    carry(key, std::isfinite(value) ? fmt::format("{:.12g}", value) : "");
  }

  void carry_sm() {
    carry("sm.count", number("gpgpu_n_clusters") * number_or_one("gpgpu_n_cores_per_cluster"));
    carry("sm.clock_mhz", number("gpgpu_clock_domains", 0));
    carry("sm.max_warps", number("gpgpu_shader_core_pipeline") / 32);
    carry("sm.max_blocks", number("gpgpu_shader_cta"));
    carry("sm.sub_cores", number("gpgpu_num_sched_per_core"));
    carry("registers.size", 4 * number("gpgpu_shader_registers"));
    const std::string scheduler = options_.text(note("gpgpu_scheduler")).value_or("");
    const std::string same = scheduler == "gto" || scheduler == "lrr" ? scheduler : "";
    carry("sm.scheduler", scheduler.starts_with("two_level_active") ? "two_level" : same);
  }

  // A list of latencies or initiation intervals has add, max, mul, mad and div.
  void carry_pipes() {
    constexpr std::size_t kAdd = 0, kMultiplyAdd = 3;
    carry("fp32.lanes", 32 * number("gpgpu_num_sp_units") / number("ptx_opcode_initiation_fp", kMultiplyAdd));
    carry("fp64.lanes", 32 * number("gpgpu_num_dp_units") / number("ptx_opcode_initiation_dp", kMultiplyAdd));
    carry("int32.lanes", 32 * number("gpgpu_num_int_units") / number("ptx_opcode_initiation_int", kAdd));
    carry("special.lanes", 32 * number("gpgpu_num_sfu_units") / number("ptx_opcode_initiation_sfu"));
    carry("fp32.latency", number("ptx_opcode_latency_fp", kMultiplyAdd));
    carry("fp64.latency", number("ptx_opcode_latency_dp", kMultiplyAdd));
    carry("int32.latency", number("ptx_opcode_latency_int", kAdd));
  }

  // A cache's description starts with sets, line and ways. Newer ones have S or N before them.
  double geometry(const std::string& cache, std::size_t field) {
    const std::vector<std::string> fields = options_.fields(cache);
    if (fields.size() < 2) return NAN;
    return number(cache, field + (fields[0] == "S" || fields[0] == "N" ? 1 : 0));
  }
  double capacity(const std::string& cache) { return geometry(cache, 0) * geometry(cache, 1) * geometry(cache, 2); }

  void carry_l1() {
    std::vector<double> carveouts;
    for (std::size_t field = 0; field < options_.fields("gpgpu_shmem_option").size(); ++field)
      carveouts.push_back(number("gpgpu_shmem_option", field));
    if (carveouts.empty() && options_.text("gpgpu_shmem_size")) carveouts = {number("gpgpu_shmem_size") / 1024};
    carry("shared.carveouts_kib", fmt::format("{}", fmt::join(carveouts, ", ")));
    carry("shared.banks", number("gpgpu_shmem_num_banks"));
    carry("l1.size", base_ == "p100" ? capacity("gpgpu_cache:dl1") : 1024 * number("gpgpu_unified_l1d_size"));
    carry("l1.bypass", number("gpgpu_gmem_skip_L1D") == 1 ? "always" : "");
  }

  void carry_l2() {
    const auto slices = [this] { return number("gpgpu_n_mem") * number_or_one("gpgpu_n_sub_partition_per_mchannel"); };
    carry("l2.clock_mhz", number("gpgpu_clock_domains", 2));
    carry("l2.slices", slices());
    carry("l2.size", slices() * capacity("gpgpu_cache:dl2"));
    carry("l2.line_bytes", geometry("gpgpu_cache:dl2", 1));
    carry("l2.ways", geometry("gpgpu_cache:dl2", 2));
  }

  void carry_dram() {
    const auto bus_bytes = [this] {
      return number("gpgpu_n_mem") * number_or_one("gpgpu_n_mem_per_ctrlr") * number("gpgpu_dram_buswidth");
    };
    const auto clock_ghz = [this] { return number("gpgpu_clock_domains", 3) / 1000; };
    const auto timing = [this](std::string_view label) {
      return options_.labelled(note("gpgpu_dram_timing_opt"), label);
    };
    carry("dram.channels", number("gpgpu_n_mem"));
    carry("dram.bus_bits", 8 * bus_bytes());
    carry("dram.bandwidth_gbs", bus_bytes() * number("dram_data_command_freq_ratio") * clock_ghz());
    carry("dram.scheduler", number("gpgpu_dram_scheduler") == 0     ? "fcfs"
                            : options_.text("gpgpu_dram_scheduler") ? "fr_fcfs"
                                                                    : "");
    carry("dram.queue", number("gpgpu_frfcfs_dram_sched_queue_size"));
    carry("dram.banks", timing("nbk"));
    carry("dram.bank_groups", timing("nbkgrp"));
    for (const auto& [key, label] : {std::pair{"dram.open_row_ns", "RCD"},
                                     {"dram.close_row_ns", "RP"},
                                     {"dram.row_cycle_ns", "RC"},
                                     {"dram.write_recovery_ns", "WR"},
                                     {"dram.activate_gap_ns", "RRD"}}) {
      carry(key, std::round(10 * timing(label) / clock_ghz()) / 10);
    }
  }

  [[nodiscard]] bool loads_with(const Carried& added) const {
    std::vector<std::string> assignments{added.key + "=" + added.value};
    for (const Carried& one : kept_) assignments.push_back(one.key + "=" + one.value);
    try {
      load_config(base_, assignments);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  // A value that is refused may fit once a later one is in.
  void keep_what_loads() {
    for (std::size_t before = 0; std::exchange(before, waiting_.size()) != waiting_.size();) {
      for (Carried& one : std::exchange(waiting_, {})) (loads_with(one) ? kept_ : waiting_).push_back(std::move(one));
    }
  }

  const GpgpusimOptions& options_;
  std::string_view base_;
  std::set<std::string> sources_;
  std::vector<Carried> waiting_, kept_;
};

}  // namespace

std::string import_gpgpusim_config(std::string_view text, const std::string& file) {
  if (!is_gpgpusim_config(text))
    throw InputError(fmt::format("{} has no options of GPGPU-Sim, such as -gpgpu_n_clusters 80", file));
  return Import(GpgpusimOptions(text, file)).toml();
}

}  // namespace warpsim
