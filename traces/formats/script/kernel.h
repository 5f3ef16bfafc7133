// A kernel of a hand-written trace, as parsed: a tree of statements over a listing.
#pragma once

#include <memory>
#include <vector>

#include "traces/formats/listing.h"
#include "traces/formats/script/expression.h"

namespace warpsim::formats {

inline constexpr std::int64_t kMaxIterations = 1'000'000'000;  // of a repeat, times those of the repeats around it
inline constexpr Address kGlobalBytes = Address{1} << 48;

// How to make one record of an instruction.
struct RecordRecipe {
  Record form;         // complete if there is no address; else its mask has the lanes that may give one
  Expression address;  //
};

struct Statement {
  enum class Kind : std::uint8_t {
    run,        // instructions
    repeat,     // `body`, as often as each lane's value says
    condition,  // `body` for lanes whose value is not 0, then `otherwise` for the rest
  };

  Kind kind = Kind::run;
  Expression value;            // of a run: the lanes that its one instruction is predicated to, if it is
  bool value_is_mask = false;  // a lane takes its own bit of the value
  std::uint32_t run = 0;
  std::vector<RecordRecipe> records;
  std::vector<Statement> body, otherwise;
};

struct ScriptKernel {
  std::shared_ptr<const SourceText> source;
  LaunchShape shape;
  Listing listing;
  std::vector<Statement> body;
};

// Generates each warp's visits as they are asked for, so memory does not grow with repeat counts.
std::shared_ptr<ListedLaunch> script_launch(std::shared_ptr<const ScriptKernel> kernel);

}  // namespace warpsim::formats
