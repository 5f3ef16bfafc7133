#include "tests/support/rig.h"

#include "sim/config/load.h"
#include "traces/formats/script/script.h"

namespace warpsim::test {

Rig::Rig(const std::string& gpu, const std::vector<std::string>& settings) : config(load_config(gpu, settings)) {}

LaunchResult Rig::run(const std::string& shape, const std::string& body, unsigned threads) const {
  Engine engine(config, {.threads = threads});
  engine.submit(formats::kernel_from_text("kernel k " + shape + " {\n" + body + "\n}"), {});
  return engine.advance().at(0);
}

double Rig::per_turn(const std::string& shape, const std::string& body, unsigned turns,
                     const std::string& before) const {
  const auto cycles = [&](unsigned count) {
    return static_cast<double>(run(shape, before + "\n" + repeated(count, body)).cycles);
  };
  return (cycles(2 * turns) - cycles(turns)) / turns;
}

double Rig::number(const std::string& key) const {
  const Value& value = config.get(key);
  return std::holds_alternative<double>(value) ? std::get<double>(value)
                                               : static_cast<double>(std::get<std::int64_t>(value));
}

std::string repeated(unsigned turns, const std::string& body) {
  return "repeat " + std::to_string(turns) + " {\n" + body + "\n}\n";
}

}  // namespace warpsim::test
