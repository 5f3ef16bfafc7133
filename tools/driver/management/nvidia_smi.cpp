// The forms of nvidia-smi that scripts use: no arguments, -L, and --query-gpu.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "tools/driver/management/gpus.h"

namespace warpsim::cudart {
namespace {

using Words = std::vector<std::string>;

struct Request {
  bool list = false;
  Words gpus, fields, format;
};

struct Field {
  Words names;
  std::string value, unit{};
};

Words split_at_commas(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; std::getline(stream >> std::ws, word, ',');) words.push_back(word);
  return words;
}

Request read_request(const Words& words) {
  Request request;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string option = word->substr(0, word->find('='));
    if (option == "-L" || option == "--list-gpus") {
      request.list = true;
      continue;
    }
    Words* const values = option == "-i" || option == "--id" ? &request.gpus
                          : option == "--query-gpu"          ? &request.fields
                          : option == "--format"             ? &request.format
                                                             : nullptr;
    if (values == nullptr || (option == *word && word + 1 == words.end()))
      throw std::invalid_argument("cannot follow '" + *word +
                                  "'; it knows -L, -i GPUS, --query-gpu=FIELDS and --format=csv");
    *values = split_at_commas(option == *word ? *++word : word->substr(option.size() + 1));
  }
  return request;
}

Field field_of(const std::string& name, const Gpus& gpus, unsigned gpu) {
  const std::string mebibytes = std::to_string(gpus.memory_bytes >> 20);
  const std::vector<Field> fields{
      {{"index"}, std::to_string(gpu)},
      {{"count"}, std::to_string(gpus.count)},
      {{"name", "gpu_name"}, gpus.name},
      {{"uuid", "gpu_uuid"}, uuid_of(gpu)},
      {{"pci.bus_id", "gpu_bus_id"}, bus_id_of(gpu)},
      {{"driver_version"}, kDriverRelease},
      {{"compute_cap"}, std::to_string(gpus.architecture / 10) + "." + std::to_string(gpus.architecture % 10)},
      {{"compute_mode"}, "Default"},
      {{"memory.total", "memory.free"}, mebibytes, "MiB"},
      {{"memory.used", "memory.reserved"}, "0", "MiB"},
      {{"utilization.gpu", "utilization.memory"}, "0", "%"},
      {{"clocks.sm", "clocks.current.sm", "clocks.max.sm", "clocks.gr", "clocks.max.gr", "clocks.current.graphics",
        "clocks.max.graphics"},
       std::to_string(gpus.sm_mhz),
       "MHz"},
      {{"clocks.mem", "clocks.current.memory", "clocks.max.mem", "clocks.max.memory"},
       std::to_string(gpus.memory_mhz),
       "MHz"},
      {{"temperature.gpu", "power.draw", "power.limit", "fan.speed", "pstate", "serial"}, "[N/A]"}};
  const auto found =
      std::ranges::find_if(fields, [&](const Field& one) { return std::ranges::count(one.names, name) > 0; });
  if (found == fields.end()) throw std::invalid_argument("has no field '" + name + "'");
  return *found;
}

void print_row(const Request& request, const Gpus& gpus, unsigned gpu, bool is_header) {
  const bool has_units = std::ranges::count(request.format, "nounits") == 0;
  std::string row;
  for (const std::string& name : request.fields) {
    const Field field = field_of(name, gpus, gpu);
    row += (row.empty() ? "" : ", ") + (is_header ? name : field.value);
    if (!field.unit.empty() && is_header) row += " [" + field.unit + "]";
    if (!field.unit.empty() && !is_header && has_units) row += " " + field.unit;
  }
  std::puts(row.c_str());
}

std::vector<unsigned> chosen_gpus(const Request& request, const Gpus& gpus) {
  std::vector<unsigned> chosen;
  for (unsigned gpu = 0; gpu < gpus.count; ++gpu) {
    const auto names_it = [&](const std::string& id) { return id == std::to_string(gpu) || id == uuid_of(gpu); };
    if (request.gpus.empty() || std::ranges::any_of(request.gpus, names_it)) chosen.push_back(gpu);
  }
  if (chosen.empty() || chosen.size() < request.gpus.size()) throw std::invalid_argument("found no such GPU");
  return chosen;
}

void answer(const Request& request) {
  const Gpus gpus;
  const std::vector<unsigned> chosen = chosen_gpus(request, gpus);
  if (request.list) {
    for (const unsigned gpu : chosen)
      std::printf("GPU %u: %s (UUID: %s)\n", gpu, gpus.name.c_str(), uuid_of(gpu).c_str());
    return;
  }
  Request table = request;
  if (request.fields.empty()) {
    std::printf("NVIDIA-SMI as warpsim simulates it    Driver Version: %s    CUDA Version: 13.0\n", kDriverRelease);
    table.fields = {"index", "name", "compute_cap", "memory.total", "clocks.max.sm"};
  }
  if (std::ranges::count(request.format, "noheader") == 0) print_row(table, gpus, 0, true);
  for (const unsigned gpu : chosen) print_row(table, gpus, gpu, false);
}

}  // namespace
}  // namespace warpsim::cudart

int main(int count, char** words) {
  try {
    warpsim::cudart::answer(warpsim::cudart::read_request({words + 1, words + count}));
    return 0;
  } catch (const std::invalid_argument& error) {
    static_cast<void>(std::fprintf(stderr, "warpsim's nvidia-smi %s\n", error.what()));
    return 2;
  }
}
