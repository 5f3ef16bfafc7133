#include <fmt/format.h>

#include "sim/config/load.h"
#include "sim/config/sealed.h"
#include "sim/config/values.h"
#include "sim/cuda/nvcc.h"
#include "sim/cuda/toolkit.h"
#include "sim/results/print_table.h"
#include "tools/calibrate/config_file.h"
#include "tools/calibrate/fit.h"
#include "tools/calibrate/suite.h"
#include "tools/cli/options.h"
#include "tools/cli/unused_options.h"
#include "traces/base/error.h"
#include "traces/base/text_file.h"

namespace warpsim::cli {
namespace {

using namespace calibrate;

constexpr Option kOutput{
    .names = "-o,--output", .value = "FILE", .help = "The config file to write", .fallback = "calibrated.toml"};
constexpr Option kFrom{.names = "--from",
                       .value = "FILE",
                       .help = "Fit the probes' saved output, instead of running them on this machine's GPU"};
constexpr Option kOn{
    .names = "--on,--gpu", .value = "NAME|FILE", .help = "Run the probes on this simulated GPU instead"};
constexpr Option kOnSet{.names = kSet.names,
                        .value = kSet.value,
                        .help = "Override a key of that simulated GPU; may repeat",
                        .repeats = true};
constexpr Option kSave{.names = "--save", .value = "FILE", .help = "Keep the probes' output"};
constexpr Option kBase{
    .names = "--base", .value = "NAME|FILE", .help = "Gives what no probe measures; by default the nearest preset"};
constexpr Option kQuick{.names = "--quick",
                        .help = "Take each estimate as it is, without simulating the probes; needs no nvcc"};

constexpr const char* kCalibratedTitle = "Fitted by `warpsim calibrate`. Keys that are not here come from the base.";

OutputKind saved_probes() { return marked_output("a copy of the probes' output", "device.name "); }

void check_options(const Arguments& arguments) {
  if (arguments.has(kFrom) && arguments.has(kOn)) throw InputError("give --from or --on, not both");
  if (arguments.has(kOnSet) && !arguments.has(kOn)) throw InputError("--set changes the GPU of --on; name one");
  if (arguments.has(kQuick) && !arguments.has(kOn)) warn_if_given(arguments, {kThreads}, "--quick simulates nothing");
  if (!(arguments.has(kFrom) && arguments.has(kQuick)) && cudart::find_tools("nvcc").empty()) {
    throw InputError("the probes need nvcc; put it on PATH, or fit saved output without it: --from FILE --quick");
  }
  for (const Option& input : {kBase, kOn, kFrom}) {
    if (arguments.has(input)) refuse_replacing_input(arguments.text(kOutput), arguments.text(input));
  }
  check_output(arguments.text(kOutput), fitted_config(kCalibratedTitle), arguments.has(kForce));
  if (arguments.has(kSave)) check_output(arguments.text(kSave), saved_probes(), arguments.has(kForce));
}

std::string probe_output(const Arguments& arguments, const EngineOptions& engine) {
  if (arguments.has(kFrom)) return read_text(arguments.text(kFrom));
  if (!arguments.has(kOn)) return probe_card();
  const Config config = load_config(arguments.text(kOn), arguments.list(kOnSet));
  require_unsealed(config, "probed for you");
  return probe_simulator(config, engine, {});
}

std::string summary(const Calibration& calibration, const Config& base) {
  Table table{{"key", base.name, "fitted", "card reads", "model reads", ""}};
  const auto text = [](std::string_view key, const Value& value) { return format_value(param_named(key), value); };
  for (const Setting& fact : calibration.device) {
    table.rows.push_back({fact.key, text(fact.key, base.get(fact.key)),
                          text(fact.key, calibration.config.get(fact.key)), "", "", "device query"});
  }
  for (const FittedKey& key : calibration.keys) {
    const char* note = key.before != key.after ? "changed" : "";
    table.rows.push_back({std::string(key.key), text(key.key, key.before), text(key.key, key.after),
                          to_four_digits(key.card), key.simulated ? Cell(to_four_digits(*key.simulated)) : Cell(""),
                          key.simulated && !key.agrees ? "not reached" : note});
  }
  return format_table(table, TableFormat::table);
}

int calibrate_card(const Arguments& arguments) {
  check_options(arguments);
  const EngineOptions engine{.threads = static_cast<unsigned>(arguments.whole(kThreads, 0, kMostThreads))};
  const std::string output = probe_output(arguments, engine);
  if (arguments.has(kSave)) write_output(arguments.text(kSave), saved_probes(), arguments.has(kForce), output);
  const std::string source = arguments.has(kFrom) ? arguments.text(kFrom) : "the probes' output";
  const Readings card(output, source);
  if (!arguments.has(kBase) && !card.value("device.architecture")) {
    throw InputError(
        fmt::format("{}: has no line device.architecture; say which GPU to start from with --base", source));
  }

  const std::string base_name = arguments.has(kBase) ? arguments.text(kBase) : nearest_preset(card);
  refuse_replacing_input(arguments.text(kOutput), base_name);
  const Config base = load_config(base_name);
  require_unsealed(base, "the start of a fit");
  const Prober prober = [&](const Config& config, const std::set<std::string_view>& sections) {
    if (!arguments.has(kQuiet)) fmt::print(stderr, "simulating the probes: {}\n", fmt::join(sections, ", "));
    return Readings(probe_simulator(config, engine, {sections.begin(), sections.end()}),
                    "the simulated probes' output");
  };
  const Calibration calibration = fit_config(base, card, arguments.has(kQuick) ? Prober() : prober);
  if (calibration.keys.empty() && !card.value("device.architecture")) {
    throw InputError(
        fmt::format("{}: has none of the probes' readings; give the output of tools/probes/suite/suite.cu", source));
  }
  write_output(arguments.text(kOutput), fitted_config(kCalibratedTitle), arguments.has(kForce),
               config_text(arguments.text(kOutput), kCalibratedTitle, base_name, {}, settings_of(calibration)));
  if (!arguments.has(kQuiet)) fmt::print("{}\nWrote {}\n", summary(calibration, base), arguments.text(kOutput));
  return kSuccess;
}

const RegisterCommand kCalibrate{
    {.name = "calibrate",
     .summary = "Probe a GPU and fit a config file to it",
     .example = "warpsim calibrate -o mine.toml --save mine.txt\n"
                "warpsim calibrate --from tools/probes/h100/suite.txt -o fitted.toml\n"
                "warpsim calibrate --on v100 --set l2.latency=250 -o recovered.toml",
     .options = {kOutput, kFrom, kOn, kOnSet, kSave, kBase, kQuick, kThreads, kQuiet, kForce},
     .run = calibrate_card}};

}  // namespace
}  // namespace warpsim::cli
