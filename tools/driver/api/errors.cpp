// The names and texts of the driver's errors.
#include <algorithm>

#include "tools/driver/api/entry.h"

namespace warpsim::cudart {
namespace {

struct ErrorName {
  CUresult code;
  const char* name;
};

constexpr auto kErrorNames = std::to_array<ErrorName>({
#include "driver_errors.inc"
});

void get_error_name(CUresult code, const char** name) {
  const auto* found = std::ranges::find(kErrorNames, code, &ErrorName::code);
  at(name) = found == kErrorNames.end() ? nullptr : found->name;
  require(*name != nullptr);
}

// The name stands in where the runtime has no text.
void get_error_text(CUresult code, const char** text) {
  get_error_name(code, text);
  const auto as_runtime = static_cast<cudaError_t>(code);
  if (std::string_view(cudaGetErrorName(as_runtime)).starts_with("cuda")) *text = cudaGetErrorString(as_runtime);
}

}  // namespace

WARPSIM_DRIVER(cuGetErrorName, nothing, get_error_name);
WARPSIM_DRIVER(cuGetErrorString, nothing, get_error_text);

}  // namespace warpsim::cudart
