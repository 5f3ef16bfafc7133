#include "models/memory/prefetcher.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kDegree{{.key = "next_line.degree", .fallback = 1, .min = 1, .max = 64,
    .doc = "Lines that the next_line prefetcher keeps ahead of each load."}};
// clang-format on

class NextLine final : public Prefetcher {
 public:
  explicit NextLine(const Setup& setup) : line_bytes_(setup.line_bytes), degree_(setup.config[kDegree]) {}

  void on_load(const Load& load, std::vector<Address>& lines, Counters& /*counters*/) override {
    for (unsigned ahead = 1; ahead <= degree_; ++ahead) lines.push_back(load.line + ahead * line_bytes_);
  }

 private:
  Address line_bytes_;
  unsigned degree_;
};

const Register<Prefetcher, NextLine> kEntry{"next_line", "Fetch the lines that follow each one loaded."};

}  // namespace
}  // namespace warpsim
